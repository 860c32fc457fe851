"""Making, annotating, cancelling and resuming runs."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from pydantic import Field, StringConstraints

from pivotcore.specs.base import Spec
from pivotcore.specs.pipeline import meshes_of
from pivotcore.specs.stored import SHAPES_LINK
from webapp.runs import facts, hints, lifecycle, selectors, storage
from webapp.runs.models import ACTIVE, UNSUCCESSFUL, Pipeline, Run, Sweep
from webapp.shapes.models import SETS_FOLDER

Controlled = Run | Pipeline | Sweep
Tag = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50, pattern=r"^[^\x00-\x1f,]*$")]


class Annotation(Spec):
    notes: str | None = Field(None, max_length=20_000, pattern=r"^[^\x00]*$")
    tags: list[Tag] | None = Field(None, max_length=20)


def add_run(run: Run, inputs: Iterable[Run]) -> Run:
    """Save a new run. The caller holds a transaction, so that no worker sees the run without its inputs."""
    run.save()
    run.inputs.set(inputs)
    facts.index_parameters(run, selectors.ancestors(run))
    facts.index_results(run.pk, run.summary or {})
    transaction.on_commit(lambda: hints.tell_pages(run.pk))
    return run


def add_pipeline(runs: Sequence[Run], **fields: Any) -> Pipeline:
    pipeline = Pipeline.objects.create(**fields)
    pipeline.runs.set(runs)
    link_folders(pipeline)
    return pipeline


def link_folders(pipeline: Pipeline) -> None:
    """Lay the runs out as `pivotlab run` does, so that the other commands can use what the browser trained."""
    pipeline.folder.mkdir(parents=True, exist_ok=True)
    runs = list(pipeline.runs.all())
    targets = {run.kind: run.folder for run in runs}
    if any(meshes_of(run.task_values) for run in runs):
        targets[SHAPES_LINK] = settings.DATA_DIR / SETS_FOLDER
    for name, target in targets.items():
        link = pipeline.folder / name
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(target, pipeline.folder))


@transaction.atomic
def annotate(run: Run, annotation: Annotation) -> None:
    run.notes = run.notes if annotation.notes is None else annotation.notes
    run.tags = run.tags if annotation.tags is None else list(dict.fromkeys(annotation.tags))
    run.save(update_fields=["notes", "tags"])
    facts.index_tags(run)


def cancel(item: Controlled) -> None:
    """A pipeline or sweep leaves alone the runs that something outside it is still waiting for."""
    runs = _runs_of(item)
    own = set(runs)
    for run in runs.filter(status__in=ACTIVE):  # oldest first, so that Resume on it brings back the rest
        if run == item or not any(later.status in ACTIVE for later in set(selectors.descendants(run)) - own):
            lifecycle.cancel(run.pk)


def resume(item: Controlled) -> None:
    stopped = list(_runs_of(item).filter(status__in=UNSUCCESSFUL))
    storage.check_room(sum(max(0, run.expected_bytes - run.size_bytes) for run in stopped))
    for run in stopped:
        lifecycle.resume(run)


def _runs_of(item: Controlled) -> QuerySet[Run]:
    if isinstance(item, Run):
        return Run.objects.filter(pk=item.pk)
    return Run.objects.filter(Q(pipelines__sweep=item) if isinstance(item, Sweep) else Q(pipelines=item)).distinct()


ACTIONS: dict[str, Callable[[Controlled], None]] = {"cancel": cancel, "resume": resume}
CONTROLLED = {"run": Run, "pipeline": Pipeline, "sweep": Sweep}
