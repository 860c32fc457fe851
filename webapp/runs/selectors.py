"""Reading runs and pipelines."""

import os

from django.db.models import Exists, OuterRef, QuerySet

from pivotcore.specs.errors import InputError
from pivotcore.specs.stored import RunRecord
from webapp.runs import lineage
from webapp.runs.models import Pipeline, Run, Status, Sweep

LOG_TAIL_BYTES = 32_000


def ready_runs() -> QuerySet[Run]:
    unfinished_inputs = Run.objects.filter(dependents=OuterRef("pk")).exclude(status=Status.FINISHED)
    return Run.objects.filter(~Exists(unfinished_inputs), status=Status.QUEUED)


def newest_runs() -> QuerySet[Run]:
    return Run.objects.order_by("-pk")


def newest_pipelines() -> QuerySet[Pipeline]:
    return Pipeline.objects.prefetch_related("runs").order_by("-pk")


def runs_of(item: Pipeline | Sweep) -> QuerySet[Run]:
    """Each once, without DISTINCT, which would compare their configs."""
    pipelines = item.pipelines.all() if isinstance(item, Sweep) else [item]
    return Run.objects.filter(pk__in=Pipeline.runs.through.objects.filter(pipeline__in=pipelines).values("run_id"))


def ancestors(run: Run) -> list[Run]:
    """Every run that it was made from, oldest first."""
    return list(Run.objects.filter(pk__in=lineage.ancestor_ids([run.pk])[run.pk]))


def descendants(run: Run) -> list[Run]:
    """Every run that was made from it, oldest first."""
    return list(Run.objects.filter(pk__in=lineage.descendant_ids([run.pk])[run.pk]))


def package_versions(run: Run) -> dict[str, str]:
    try:
        return RunRecord.of(run.folder).versions
    except InputError:
        return {}


def log_tail(run: Run) -> str:
    try:
        with run.log_path.open("rb") as file:
            skipped = max(0, file.seek(0, os.SEEK_END) - LOG_TAIL_BYTES)
            file.seek(skipped)
            text = file.read(LOG_TAIL_BYTES).decode(errors="replace")
    except FileNotFoundError:
        return ""
    return "…\n" + text.split("\n", 1)[-1] if skipped else text
