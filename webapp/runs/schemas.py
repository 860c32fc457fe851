"""Runs, pipelines and sweeps as the API gives them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Prefetch, prefetch_related_objects
from pydantic import BaseModel, Field

from webapp.runs.models import Pipeline, Run, Status, Sweep


class RunOut(BaseModel):
    id: int
    kind: str
    status: Status
    reason: str = Field(description="Why it failed or was cancelled")
    task: int
    task_values: dict[str, Any] = Field(description="The run's own copy of the task")
    config: dict[str, Any]
    inputs: dict[str, int]
    done: int
    total: int
    remaining_s: float | None
    summary: dict[str, Any] | None
    attempt: int = Field(description="How often it has been started")
    size_bytes: int
    notes: str
    tags: list[str]
    code_version: str
    format_version: int
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class PipelineOut(BaseModel):
    id: int
    status: Status
    task: int
    sweep: int | None
    preset: str
    seed: int
    overrides: dict[str, Any]
    runs: list[RunOut]


class SweepOut(BaseModel):
    id: int
    task: int
    axes: dict[str, list[Any]]
    seeds: list[int]
    until: str
    pipelines: list[PipelineOut]


def runs_out(run_ids: Sequence[int]) -> list[RunOut]:
    """From plain rows, which takes a fraction of the time that model instances would."""
    inputs = defaultdict[int, dict[str, int]](dict)
    links = Run.inputs.through.objects.filter(from_run_id__in=run_ids)
    for run_id, kind, input_id in links.values_list("from_run_id", "to_run__kind", "to_run_id"):
        inputs[run_id][kind] = input_id
    columns = [name for name in RunOut.model_fields if name != "inputs"]
    rows = {row["id"]: row for row in Run.objects.filter(pk__in=run_ids).values(*columns)}
    return [RunOut(**rows[run_id], inputs=inputs[run_id]) for run_id in run_ids if run_id in rows]


def run_out(run: Run) -> RunOut:
    return runs_out([run.pk])[0]


def pipelines_out(pipelines: Iterable[Pipeline]) -> list[PipelineOut]:
    listed = list(pipelines)
    prefetch_related_objects(listed, Prefetch("runs", Run.objects.only("status", "ended_at")))
    runs = {run.id: run for run in runs_out(list({run.pk for pipeline in listed for run in pipeline.runs.all()}))}
    return [
        PipelineOut(
            id=pipeline.pk,
            status=Status(pipeline.status),
            task=pipeline.task_id,
            sweep=pipeline.sweep_id,
            preset=pipeline.preset,
            seed=pipeline.seed,
            overrides=pipeline.overrides,
            runs=[runs[run.pk] for run in pipeline.runs.all() if run.pk in runs],
        )
        for pipeline in listed
    ]


def pipeline_out(pipeline: Pipeline) -> PipelineOut:
    return pipelines_out([pipeline])[0]


def sweep_out(sweep: Sweep) -> SweepOut:
    pipelines = pipelines_out(sweep.pipelines.order_by("pk"))
    return SweepOut(
        id=sweep.pk, task=sweep.task_id, axes=sweep.axes, seeds=sweep.seeds, until=sweep.until, pipelines=pipelines
    )
