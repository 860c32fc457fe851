from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import parse_assignments, parse_value
from pivotcore.specs.presets import PRESETS
from pivotcore.studies.catalogue import STUDIES, study_named
from pivotcore.studies.study import StudySettings
from webapp.accounts.http import SignedInRequest
from webapp.catalog.models import SavedTask
from webapp.paging import page_of
from webapp.runs.models import Status
from webapp.runs.selectors import runs_of
from webapp.runs.views import state_of
from webapp.studies import documents, selectors, services
from webapp.studies.models import StudySweep
from webapp.transfers import attachment, csv_download


def study_list(request: SignedInRequest) -> HttpResponse:
    """Also the form that starts one. Its fields are in the address, so that a link restores them."""
    texts, tasks = request.POST or request.GET, SavedTask.objects.filter(archived=False).order_by("pk")
    task = next((task for task in tasks if str(task.pk) == texts.get("task")), None)
    context: dict[str, Any] = {"texts": texts, "tasks": tasks, "task": task, "presets": PRESETS}
    plans = {}
    try:
        if task is None and texts.get("task"):
            raise InputError("task: choose one that is not archived")
        settings = _settings(texts)
        if request.method == "POST":
            return redirect(services.start_study(study_named(texts.get("name", "")), task, request.user, settings))
        if request.headers.get("HX-Request"):  # too slow for every live update of the page
            plans = {name: _plan_or_refusal(name, task, settings) for name in STUDIES}
    except InputError as error:
        context["error"] = str(error)
    context |= {"offers": [(study, plans.get(name)) for name, study in STUDIES.items()]}
    context |= {"page": page_of(request, selectors.newest_studies())}
    return render(request, "studies/studies.html", context, status=422 if request.method == "POST" else 200)


def study_page(request: HttpRequest, study_id: int) -> HttpResponse:
    sweep = get_object_or_404(StudySweep, id=study_id)
    runs = list(runs_of(sweep).defer("task_values", "config", "summary"))
    context = {
        "sweep": sweep,
        "statuses": [(status, count) for status in Status.values if (count := sum(r.status == status for r in runs))],
        "running": [run for run in runs if run.status == Status.RUNNING],
        "failed": [run for run in runs if run.status == Status.FAILED],
        **documents.report_context(selectors.report_of(sweep)),
    }
    return render(request, "studies/study.html", context | state_of(runs))


def export_report(request: HttpRequest, study_id: int) -> HttpResponse:
    sweep = get_object_or_404(StudySweep, id=study_id)
    html = documents.as_html(selectors.report_of(sweep))
    return HttpResponse(html, headers=attachment(f"{sweep.name}-{sweep.pk}.html"))


def export_results(request: HttpRequest, study_id: int) -> HttpResponse:
    sweep = get_object_or_404(StudySweep, id=study_id)
    return csv_download(selectors.report_of(sweep).rows(), f"{sweep.name}-{sweep.pk}.csv")


def _settings(texts: QueryDict) -> StudySettings:
    numbers = {key: parse_value(text) for key in ("seed", "seeds") if (text := texts.get(key, "").strip())}
    overrides = parse_assignments(line for line in texts.get("overrides", "").splitlines() if line.strip())
    return StudySettings.parse({"preset": texts.get("preset", "default"), "overrides": overrides, **numbers})


def _plan_or_refusal(name: str, task: SavedTask | None, settings: StudySettings) -> dict[str, Any]:
    """Settings that suit one study may not suit another."""
    try:
        return {"planned": services.StudyPlan(STUDIES[name], task, settings)}
    except InputError as error:
        return {"error": str(error)}
