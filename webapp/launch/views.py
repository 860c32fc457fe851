from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from pivotcore.specs.kinds import KINDS, kinds_of
from pivotcore.specs.presets import PRESETS
from webapp.accounts.http import SignedInRequest
from webapp.catalog.models import SavedTask
from webapp.ids import is_id
from webapp.launch import services
from webapp.launch.forms import LaunchForm, texts_of_clone
from webapp.paging import page_of
from webapp.runs import selectors
from webapp.runs.models import UNSUCCESSFUL
from webapp.spec_form import SpecForm

MOST_REUSABLE = 100


def task_page(request: HttpRequest, task_id: int) -> HttpResponse:
    task = get_object_or_404(SavedTask, pk=task_id)
    context = {
        "task": task,
        "presets": PRESETS,
        "settings": SpecForm(task.spec),
        "page": page_of(request, selectors.newest_pipelines().filter(task=task)),
    }
    return render(request, "launch/task.html", context)


def launch_page(request: SignedInRequest, task_id: int) -> HttpResponse:
    task = get_object_or_404(SavedTask, pk=task_id)
    form = LaunchForm(task, request.POST if request.method == "POST" else _initial_texts(request, task))
    if request.headers.get("HX-Request"):
        return render(request, "launch/_preview.html", {"form": form})
    if request.method == "POST" and form.plan:
        start = services.start_sweep if form.launch.pipeline_count > 1 else services.start_pipeline
        return redirect(start(task, request.user, form.launch))
    usable = task.runs.exclude(status__in=UNSUCCESSFUL).filter(kind__in=list(KINDS)[:-1]).order_by("-pk")
    chosen = usable.filter(pk=int(reuse)) if is_id(reuse := str(form.texts["reuse"])) else []
    context = {
        "task": task,
        "form": form,
        "presets": PRESETS,
        "kinds": kinds_of(task.skill),
        "reusable": list(dict.fromkeys([*chosen, *usable[:MOST_REUSABLE]])),
    }
    return render(request, "launch/launch.html", context, status=422 if request.method == "POST" else 200)


def _initial_texts(request: HttpRequest, task: SavedTask) -> QueryDict:
    if is_id(run_id := request.GET.get("clone", "")):
        return texts_of_clone(get_object_or_404(task.runs, pk=int(run_id)), "whole" in request.GET)
    return request.GET
