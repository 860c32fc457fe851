"""Making, annotating, cancelling and resuming runs."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Annotated

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from pydantic import Field, StringConstraints

from pivotcore.specs.base import Spec
from pivotcore.specs.pipeline import meshes_of
from pivotcore.specs.stored import SHAPES_LINK
from webapp.runs import facts, hints, lifecycle, lineage, selectors, storage
from webapp.runs.models import ACTIVE, UNSUCCESSFUL, Pipeline, Run, Sweep
from webapp.shapes.models import SETS_FOLDER

Controlled = Run | Pipeline | Sweep
Tag = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50, pattern=r"^[^\x00-\x1f,]*$")]


class Annotation(Spec):
    notes: str | None = Field(None, max_length=20_000, pattern=r"^[^\x00]*$")
    tags: list[Tag] | None = Field(None, max_length=20)


def add_run(run: Run, inputs: Iterable[Run]) -> Run:
    add_runs([(run, list(inputs))])
    return run


def add_runs(runs: Sequence[tuple[Run, Collection[Run]]]) -> None:
    """Save new runs, each with its inputs. The caller holds a transaction, so that no worker sees one without them."""
    saved = Run.objects.bulk_create(run for run, _ in runs)
    links = (lineage.Link(from_run=run, to_run=source) for run, inputs in runs for source in dict.fromkeys(inputs))
    lineage.Link.objects.bulk_create(links)
    facts.index_runs(saved)
    hints.tell_pages_on_commit([run.pk for run in saved])


def add_pipelines(pipelines: Sequence[tuple[Pipeline, Collection[Run]]]) -> list[Pipeline]:
    """Save new pipelines, each with its runs."""
    saved, link = Pipeline.objects.bulk_create(pipeline for pipeline, _ in pipelines), Pipeline.runs.through
    link.objects.bulk_create(link(pipeline=pipeline, run=run) for pipeline, runs in pipelines for run in runs)
    for pipeline, runs in pipelines:
        link_folders(pipeline, runs)
    return saved


def link_folders(pipeline: Pipeline, runs: Collection[Run]) -> None:
    """Lay the runs out as `pivotlab run` does, so that the other commands can use what the browser trained."""
    pipeline.folder.mkdir(parents=True, exist_ok=True)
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
    active = set(_runs_of(item).filter(status__in=ACTIVE).values_list("pk", flat=True))
    if not isinstance(item, Run):
        later = lineage.descendant_ids(active)
        outside = Run.objects.filter(pk__in=set[int]().union(*later.values()) - active, status__in=ACTIVE)
        waiting = set(outside.values_list("pk", flat=True))
        active = {run_id for run_id in active if not later[run_id] & waiting}
    lifecycle.cancel(*active)


def resume(item: Controlled) -> None:
    stopped = list(_runs_of(item).filter(status__in=UNSUCCESSFUL).defer("task_values", "config"))
    storage.check_room(sum(max(0, run.expected_bytes - run.size_bytes) for run in stopped))
    lifecycle.resume(*stopped)


def _runs_of(item: Controlled) -> QuerySet[Run]:
    return Run.objects.filter(pk=item.pk) if isinstance(item, Run) else selectors.runs_of(item)


ACTIONS: dict[str, Callable[[Controlled], None]] = {"cancel": cancel, "resume": resume}
CONTROLLED = {"run": Run, "pipeline": Pipeline, "sweep": Sweep}
