from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status
from pydantic import StrictInt

from pivotcore.specs.base import Spec
from pivotcore.specs.errors import InputError
from pivotcore.specs.kinds import kinds_of
from pivotcore.specs.skills import DEFAULT_SKILL, skill_of
from pivotcore.specs.sweep import Seed
from webapp.accounts.http import SignedInRequest
from webapp.catalog.models import SavedTask
from webapp.launch import services
from webapp.launch.plan import Launch, Settings, plan_launch
from webapp.runs.api import router as runs_router
from webapp.runs.schemas import PipelineOut, RunOut, SweepOut, pipeline_out, run_out, sweep_out

router = Router(tags=["launch"])


class RunIn(Spec):
    task: StrictInt
    kind: str
    config: dict[str, Any] = Field({}, description="Keys that are left out take the kind's defaults")
    inputs: dict[str, StrictInt] = Field({}, description="Run ids by kind; by default the task's newest")


class PipelineIn(Settings):
    task: StrictInt
    seed: Seed = 0


class SweepIn(Launch):
    task: StrictInt


class EstimateOut(Schema):
    pipelines: int
    runs: int
    expected_s: float = Field(description="For one worker")
    is_guess: bool = Field(description="True until similar runs have finished")
    expected_bytes: int


# Django sends an address to one view, so these two join the router that answers GET there.
@runs_router.post("/runs", response={201: RunOut}, tags=["launch"])
def start_run(request: SignedInRequest, body: RunIn) -> Status[RunOut]:
    run = services.start_run(task_by_id(body.task), request.user, body.kind, body.config, body.inputs)
    return Status(201, run_out(run))


@runs_router.post("/pipelines", response={201: PipelineOut}, tags=["launch"])
def start_pipeline(request: SignedInRequest, body: PipelineIn) -> Status[PipelineOut]:
    """What Train does: one run of each kind, in turn."""
    launch = Launch(seeds=[body.seed], **body.model_dump(include=set(Settings.model_fields)))
    return Status(201, pipeline_out(services.start_pipeline(task_by_id(body.task), request.user, launch)))


@router.post("/sweeps", response={201: SweepOut})
def start_sweep(request: SignedInRequest, body: SweepIn) -> Status[SweepOut]:
    """A pipeline for each combination of values and each seed. Identical runs are done once."""
    return Status(201, sweep_out(services.start_sweep(task_by_id(body.task), request.user, body)))


@router.post("/estimates", response=EstimateOut)
def estimate(request: HttpRequest, body: SweepIn) -> EstimateOut:
    """What a sweep or pipeline would take. Nothing is queued."""
    plan = plan_launch(task_by_id(body.task), body)
    counts = {"pipelines": len(plan.pipelines), "runs": len(plan.new_steps)}
    return EstimateOut(expected_s=plan.expected_s, is_guess=plan.is_guess, expected_bytes=plan.expected_bytes, **counts)


@router.get("/kinds", response=dict[str, dict[str, Any]])
def list_kinds(request: HttpRequest, skill: str = DEFAULT_SKILL) -> dict[str, dict[str, Any]]:
    """The JSON schema of each kind's config, for a task of this skill."""
    return {name: kind.config.model_json_schema() for name, kind in kinds_of(skill_of({"skill": skill})).items()}


def task_by_id(task_id: int) -> SavedTask:
    if task := SavedTask.objects.filter(pk=task_id).first():
        return task
    raise InputError(f"task: there is no task {task_id}")
