from datetime import datetime
from typing import Annotated, Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from ninja import Status as Reply
from pydantic import StrictInt

from pivotcore.specs.base import InputError, Spec
from pivotcore.specs.episode import Episode, EpisodeHeader, read_episode, read_episode_index
from webapp.accounts.http import SignedInRequest
from webapp.catalog.models import SavedTask
from webapp.paging import Window
from webapp.runs import lifecycle, selectors, services
from webapp.runs.curves import CurveOut, read_curves
from webapp.runs.models import Pipeline, Run, Status

router = Router(tags=["runs"])


class RunIn(Spec):
    task: StrictInt
    kind: str
    config: dict[str, Any] = Field({}, description="Keys that are left out take the kind's defaults")
    inputs: dict[str, StrictInt] = Field({}, description="Run ids by kind; by default the task's newest")


class PipelineIn(Spec):
    task: StrictInt
    preset: str = "default"
    seed: StrictInt = Field(0, ge=0, lt=2**32)
    overrides: dict[str, Any] = Field({}, description="Values by dotted key, as for `pivotlab run --set`")


class RunFilter(Window):
    task: int | None = Field(None, ge=1, lt=2**63)
    kind: str | None = Field(None, pattern=r"^[\w-]+$")
    status: Status | None = None


class RunOut(Schema):
    id: int
    kind: str
    status: Status
    reason: str = Field(description="Why it failed or was cancelled")
    task: int = Field(validation_alias="task_id")
    task_values: dict[str, Any] = Field(description="The run's own copy of the task")
    config: dict[str, Any]
    inputs: dict[str, int]
    done: int
    total: int
    remaining_s: float | None
    summary: dict[str, Any] | None
    format_version: int
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None

    @staticmethod
    def resolve_inputs(run: Run) -> dict[str, int]:
        return {source.kind: source.pk for source in run.inputs.all()}


class PipelineOut(Schema):
    id: int
    status: Status
    task: int = Field(validation_alias="task_id")
    preset: str
    seed: int
    overrides: dict[str, Any]
    runs: list[RunOut]


@router.post("/runs", response={201: RunOut})
def start_run(request: SignedInRequest, body: RunIn) -> Reply[Run]:
    return Reply(201, services.start_run(_task(body.task), request.user, body.kind, body.config, body.inputs))


@router.get("/runs", response=list[RunOut])
def list_runs(request: HttpRequest, wanted: Query[RunFilter]) -> QuerySet[Run]:
    """Newest first."""
    filters = wanted.model_dump(exclude=set(Window.model_fields), exclude_none=True)
    return wanted.of(selectors.newest_runs().filter(**filters).prefetch_related("inputs"))


@router.get("/runs/{int:run_id}", response=RunOut)
def get_run(request: HttpRequest, run_id: int) -> Run:
    return get_object_or_404(Run, pk=run_id)


@router.post("/runs/{int:run_id}/cancel", response=RunOut)
def cancel_run(request: HttpRequest, run_id: int) -> Run:
    """Also cancels the runs that need this one. A run that has already ended stays as it is."""
    lifecycle.cancel(run_id)
    return get_run(request, run_id)


@router.get("/runs/{int:run_id}/curves", response=list[CurveOut], url_name="curves")
def get_curves(request: HttpRequest, run_id: int, most_points: Annotated[int | None, Query(ge=4)] = None) -> Any:
    """Every point, unless `most_points` is given. Thinning keeps both ends and the extremes."""
    return read_curves(get_run(request, run_id), most_points)


@router.get("/runs/{int:run_id}/episodes", response=list[EpisodeHeader], url_name="episodes")
def list_episodes(request: HttpRequest, run_id: int) -> list[EpisodeHeader]:
    """An episode's number is its place in this list, from 0."""
    return read_episode_index(get_run(request, run_id).folder)


@router.get("/runs/{int:run_id}/episodes/{int:number}", response=Episode)
def get_episode(request: HttpRequest, run_id: int, number: int) -> Episode:
    try:
        return read_episode(get_run(request, run_id).folder, number)
    except InputError as error:
        raise Http404 from error


@router.post("/pipelines", response={201: PipelineOut})
def start_pipeline(request: SignedInRequest, body: PipelineIn) -> Reply[Pipeline]:
    """What Train does: one run of each kind, in turn."""
    return Reply(201, services.start_pipeline(_task(body.task), request.user, body.preset, body.seed, body.overrides))


@router.get("/pipelines/{int:pipeline_id}", response=PipelineOut)
def get_pipeline(request: HttpRequest, pipeline_id: int) -> Pipeline:
    return get_object_or_404(selectors.newest_pipelines(), pk=pipeline_id)


@router.post("/pipelines/{int:pipeline_id}/cancel", response=PipelineOut)
def cancel_pipeline(request: HttpRequest, pipeline_id: int) -> Pipeline:
    services.cancel_pipeline(get_pipeline(request, pipeline_id))
    return get_pipeline(request, pipeline_id)


def _task(task_id: int) -> SavedTask:
    if task := SavedTask.objects.filter(pk=task_id).first():
        return task
    raise InputError(f"task: there is no task {task_id}")
