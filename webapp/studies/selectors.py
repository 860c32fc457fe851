"""A study's report, from the runs that have finished so far."""

from collections import defaultdict
from functools import cache, partial
from urllib.parse import urlencode

from django.db.models import Count, Q, QuerySet
from django.urls import reverse

from pivotcore.studies.catalogue import study_named
from pivotcore.studies.report import Report
from pivotcore.studies.results import Condition, FinishedRun, Points, Result, Results
from pivotcore.studies.study import StudySettings
from webapp.runs.curves import read_points_by_run
from webapp.runs.models import ACTIVE, Pipeline, Status
from webapp.runs.selectors import runs_of
from webapp.studies.models import StudySweep


def newest_studies() -> QuerySet[StudySweep]:
    def runs(**only: object) -> Count:
        wanted = Q(**{f"pipelines__runs__{key}": value for key, value in only.items()})
        return Count("pipelines__runs", filter=wanted, distinct=True)

    counts = {"runs": runs(), "finished": runs(status=Status.FINISHED), "active": runs(status__in=ACTIVE)}
    return StudySweep.objects.annotate(**counts).order_by("-pk")


def report_of(sweep: StudySweep) -> Report:
    runs = runs_of(sweep).only("kind", "status", "summary").in_bulk()
    points_by_run = cache(partial(read_points_by_run, list(runs)))

    def curve(run_id: int, key: str) -> Points:
        points = points_by_run(key)[run_id]
        return points[:, 0], points[:, 2]

    finished = {pk: FinishedRun(run.summary or {}, run.folder, partial(curve, pk)) for pk, run in runs.items()}
    pipelines = defaultdict[int, dict[str, int]](dict)  # run ids by kind
    links = Pipeline.runs.through.objects.filter(pipeline__sweep=sweep, run__in=list(runs))
    for pipeline_id, run_id in links.values_list("pipeline_id", "run_id"):
        pipelines[pipeline_id][runs[run_id].kind] = run_id
    results = Results()
    for stored in sweep.conditions:
        own = [pipelines[pipeline_id] for pipeline_id in stored["pipelines"]]
        judged = [ids for ids in own if "evaluation" in ids]
        seeds = [
            {kind: finished[run_id] for kind, run_id in ids.items()}
            for ids in judged
            if runs[ids["evaluation"]].status == Status.FINISHED
        ]
        query = urlencode({"id": [ids["evaluation"] for ids in judged]}, doseq=True)
        url = f"{reverse('runs')}?{query}" if query else ""
        condition = Condition.model_validate_json(stored["condition"])
        results.append(Result(condition, stored["randomised"], len(own), seeds, url))
    return Report(study_named(sweep.name), sweep.task_name, StudySettings.parse(sweep.settings), results)
