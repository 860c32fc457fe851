from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Router, Status
from pydantic import BaseModel, Field, StrictInt

from pivotcore.studies.catalogue import study_named
from pivotcore.studies.findings import Claim
from pivotcore.studies.study import StudySettings
from webapp.accounts.http import SignedInRequest
from webapp.launch.api import task_by_id
from webapp.studies import selectors, services, views
from webapp.studies.models import StudySweep

router = Router(tags=["studies"])


class StudyIn(StudySettings):
    name: str
    task: StrictInt | None = Field(None, description="By default the study's own")


class StudyOut(BaseModel):
    id: int = Field(description="Also that of its sweep, through which it is cancelled and resumed")
    name: str
    task: int
    is_finished: bool
    claims: list[Claim]
    results: list[dict[str, Any]] = Field(description="The rows of results.csv")


@router.post("/studies", response={201: StudyOut})
def start_study(request: SignedInRequest, body: StudyIn) -> Status[StudyOut]:
    settings = StudySettings(**body.model_dump(include=set(StudySettings.model_fields)))
    task = None if body.task is None else task_by_id(body.task)
    return Status(201, _out(services.start_study(study_named(body.name), task, request.user, settings)))


@router.get("/studies/{int:study_id}", response=StudyOut)
def get_study(request: HttpRequest, study_id: int) -> StudyOut:
    return _out(get_object_or_404(StudySweep, id=study_id))


@router.get("/studies/{int:study_id}/report.html")
def export_report(request: HttpRequest, study_id: int) -> HttpResponse:
    """One file that needs nothing else."""
    return views.export_report(request, study_id)


def _out(sweep: StudySweep) -> StudyOut:
    report = selectors.report_of(sweep)
    return StudyOut(
        id=sweep.pk,
        name=sweep.name,
        task=sweep.task_id,
        is_finished=report.finished_count == len(report.results),
        claims=report.analysis.claims,
        results=report.records(),
    )
