import math
from typing import IO, Annotated, Any, Literal, cast

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from ninja import File, Query, Router, Schema, Status, UploadedFile
from pydantic import BaseModel, Field
from pydantic_core import to_json

from pivotcore.specs.base import Spec
from pivotcore.specs.episode import Episode, EpisodeHeader, read_episode, read_episode_index
from pivotcore.specs.errors import InputError
from pivotcore.specs.spatial_episode import SpatialEpisode
from webapp.accounts.http import SignedInRequest
from webapp.console import sessions
from webapp.paging import Window
from webapp.runs import fleet, importing, selectors, services, storage, views
from webapp.runs.curves import CurveOut, read_curves
from webapp.runs.models import Artifact, Pipeline, Run, Sweep
from webapp.runs.schemas import PipelineOut, RunOut, SweepOut, pipeline_out, pipelines_out, run_out, runs_out, sweep_out
from webapp.runs.search import Found, RunQuery
from webapp.tools import services as tools
from webapp.transfers import attachment, file_download

router = Router(tags=["runs"])

Action = Literal["cancel", "resume"]


class FileOut(Schema):
    id: int
    name: str
    size_bytes: int


class ToolIn(Spec):
    config: dict[str, Any] = Field({}, description="Settings that differ from the defaults")


class ProvenanceOut(BaseModel):
    made_from: list[int]
    feeds: list[int]
    packages: dict[str, str]


def as_json(value: object) -> HttpResponse:
    """For large answers that are already valid, which Ninja would check and copy once more."""
    return HttpResponse(to_json(value), "application/json")


@router.get("/runs", response=list[RunOut])
def list_runs(request: HttpRequest, query: Query[RunQuery], window: Query[Window]) -> HttpResponse:
    return as_json(runs_out(Found(query).ids(window.offset, window.offset + window.limit)))


@router.post("/runs/import", response={201: PipelineOut})
def import_runs(request: SignedInRequest, file: File[UploadedFile]) -> Status[PipelineOut]:
    """A zip of a folder that `pivotlab run` wrote."""
    return Status(201, pipeline_out(importing.import_archive(cast(IO[bytes], file), request.user)))


@router.get("/runs/{int:run_id}", response=RunOut)
def get_run(request: HttpRequest, run_id: int) -> RunOut:
    return run_out(_run(run_id))


@router.patch("/runs/{int:run_id}", response=RunOut)
def annotate_run(request: HttpRequest, run_id: int, body: services.Annotation) -> RunOut:
    services.annotate(run := _run(run_id), body)
    return run_out(run)


@router.delete("/runs/{int:run_id}", response={204: None})
def delete_run(request: SignedInRequest, run_id: int, with_dependents: bool = False) -> Status[None]:
    """Frees its files. A run that feeds others is refused, naming them, unless they are to go too."""
    storage.delete_run(_run(run_id), request.user, with_dependents)
    return Status(204, None)


@router.post("/runs/{int:run_id}/cancel", response=RunOut)
def cancel_run(request: SignedInRequest, run_id: int) -> RunOut:
    """Also cancels the runs that need this one. A run that has already ended stays as it is."""
    sessions.stop_if_trial(run := _run(run_id), request.user)
    services.cancel(run)
    return run_out(run)


@router.post("/runs/{int:run_id}/resume", response=RunOut)
def resume_run(request: HttpRequest, run_id: int) -> RunOut:
    """Queues a failed or cancelled run again. It goes on from its checkpoint, if it has one."""
    services.resume(run := _run(run_id))
    return run_out(run)


@router.post("/runs/{int:run_id}/tools/{kind}", response={201: RunOut})
def start_tool(request: SignedInRequest, run_id: int, kind: str, body: ToolIn) -> Status[RunOut]:
    """An `envelope` of this teacher or student, or a `gap` or `fit` on the series of this trial."""
    return Status(201, run_out(tools.start_tool(_run(run_id), request.user, kind, body.config)))


@router.get("/runs/{int:run_id}/curves", response=list[CurveOut], url_name="curves")
def get_curves(
    request: HttpRequest,
    run_id: int,
    most_points: Annotated[int | None, Query(ge=5)] = None,
    start: float | None = None,
    end: float | None = None,
) -> HttpResponse:
    """Every point between two steps, unless `most_points` is given. Thinning keeps ends, extremes and gaps."""
    steps = -math.inf if start is None else start, math.inf if end is None else end
    return as_json(read_curves(_run(run_id), most_points, *steps))


@router.get("/runs/{int:run_id}/log")
def get_log(request: HttpRequest, run_id: int) -> HttpResponse:
    return views.run_log(request, run_id)


@router.get("/runs/{int:run_id}/provenance", response=ProvenanceOut)
def get_provenance(request: HttpRequest, run_id: int) -> ProvenanceOut:
    run = _run(run_id)
    return ProvenanceOut(
        made_from=[each.pk for each in selectors.ancestors(run)],
        feeds=[each.pk for each in selectors.descendants(run)],
        packages=selectors.package_versions(run),
    )


@router.get("/runs/{int:run_id}/episodes", response=list[EpisodeHeader], url_name="episodes")
def list_episodes(request: HttpRequest, run_id: int) -> list[EpisodeHeader]:
    """An episode's number is its place in this list, from 0."""
    return read_episode_index(_run(run_id).folder)


@router.get("/runs/{int:run_id}/episodes/{int:number}", response=Episode | SpatialEpisode)
def get_episode(request: HttpRequest, run_id: int, number: int) -> HttpResponse:
    """That of a `rearrange` run has `space`, which is `3d`."""
    run = _run(run_id)
    try:
        if run.is_pivoting:
            return as_json(read_episode(run.folder, number))
        return as_json(SpatialEpisode.read(run.folder / "episodes" / f"{number}.json"))
    except InputError as error:
        raise Http404 from error


@router.get("/runs/{int:run_id}/files", response=list[FileOut])
def list_files(request: HttpRequest, run_id: int) -> QuerySet[Artifact]:
    return _run(run_id).artifacts.all()


@router.get("/files/{int:file_id}", url_name="file")
def download_file(request: HttpRequest, file_id: int) -> StreamingHttpResponse:
    artifact = get_object_or_404(Artifact, pk=file_id)
    return file_download(artifact.run.folder / artifact.name, artifact.name)


@router.get("/runs/{int:run_id}/bundle", url_name="bundle")
def download_bundle(request: HttpRequest, run_id: int) -> HttpResponse:
    """A finished teacher's or student's policy, as a zip."""
    if not storage.has_policy(run := _run(run_id)):
        raise Http404
    return HttpResponse(storage.policy_bundle(run), "application/zip", headers=attachment(f"{run.kind}-{run.pk}.zip"))


@router.get("/pipelines", response=list[PipelineOut])
def list_pipelines(request: HttpRequest, window: Query[Window]) -> HttpResponse:
    return as_json(pipelines_out(window.of(Pipeline.objects.order_by("-pk"))))


@router.get("/pipelines/{int:pipeline_id}", response=PipelineOut)
def get_pipeline(request: HttpRequest, pipeline_id: int) -> PipelineOut:
    return pipeline_out(get_object_or_404(Pipeline, pk=pipeline_id))


@router.post("/pipelines/{int:pipeline_id}/{action}", response=PipelineOut)
def control_pipeline(request: HttpRequest, pipeline_id: int, action: Action) -> PipelineOut:
    services.ACTIONS[action](pipeline := get_object_or_404(Pipeline, pk=pipeline_id))
    return pipeline_out(pipeline)


@router.get("/sweeps/{int:sweep_id}", response=SweepOut)
def get_sweep(request: HttpRequest, sweep_id: int) -> HttpResponse:
    return as_json(sweep_out(get_object_or_404(Sweep, pk=sweep_id)))


@router.post("/sweeps/{int:sweep_id}/{action}", response=SweepOut)
def control_sweep(request: HttpRequest, sweep_id: int, action: Action) -> SweepOut:
    services.ACTIONS[action](sweep := get_object_or_404(Sweep, pk=sweep_id))
    return sweep_out(sweep)


@router.get("/queue", response=fleet.QueueState)
def get_queue(request: HttpRequest) -> fleet.QueueState:
    """Workers, what waits for them, and the disk."""
    return fleet.queue_state()


def _run(run_id: int) -> Run:
    return get_object_or_404(Run, pk=run_id)
