"""A study's report, from the runs that have finished so far."""

from functools import partial
from urllib.parse import urlencode

from django.db.models import Count, Q, QuerySet
from django.urls import reverse

from pivotcore.studies.catalogue import study_named
from pivotcore.studies.report import Report
from pivotcore.studies.results import Condition, FinishedRun, Points, Result, Results
from pivotcore.studies.study import StudySettings
from webapp.runs.curves import read_points
from webapp.runs.models import ACTIVE, Run, Status
from webapp.studies.models import StudySweep


def newest_studies() -> QuerySet[StudySweep]:
    def runs(**only: object) -> Count:
        wanted = Q(**{f"pipelines__runs__{key}": value for key, value in only.items()})
        return Count("pipelines__runs", filter=wanted, distinct=True)

    counts = {"runs": runs(), "finished": runs(status=Status.FINISHED), "active": runs(status__in=ACTIVE)}
    return StudySweep.objects.annotate(**counts).order_by("-pk")


def report_of(sweep: StudySweep) -> Report:
    pipelines = {pipeline.pk: list(pipeline.runs.all()) for pipeline in sweep.pipelines.prefetch_related("runs")}
    results = Results()
    for stored in sweep.conditions:
        own = [pipelines.get(pipeline_id, []) for pipeline_id in stored["pipelines"]]
        evaluations = [(run, runs) for runs in own for run in runs if run.kind == "evaluation"]
        seeds = [
            {run.kind: _finished(run) for run in runs} for last, runs in evaluations if last.status == Status.FINISHED
        ]
        query = urlencode({"id": [last.pk for last, _ in evaluations]}, doseq=True)
        url = f"{reverse('runs')}?{query}" if query else ""
        condition = Condition.model_validate_json(stored["condition"])
        results.append(Result(condition, stored["randomised"], len(own), seeds, url))
    return Report(study_named(sweep.name), sweep.task_name, StudySettings.parse(sweep.settings), results)


def _finished(run: Run) -> FinishedRun:
    return FinishedRun(run.summary or {}, run.folder, partial(_curve, run.pk))


def _curve(run_id: int, key: str) -> Points:
    points = read_points(run_id, [key])[key]
    return points[:, 0], points[:, 2]
