from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from pivotcore.specs.base import InputError
from pivotcore.specs.task import TIP_RADIUS_M
from webapp.accounts.http import SignedInRequest
from webapp.catalog.models import SavedTask
from webapp.paging import page_of
from webapp.runs import lifecycle, selectors, services
from webapp.runs.forms import TrainForm
from webapp.runs.models import Pipeline, Run, Status
from webapp.spec_form import SpecForm


def task_page(request: SignedInRequest, task_id: int) -> HttpResponse:
    """A task, its pipelines, and the form that starts another."""
    task = get_object_or_404(SavedTask, pk=task_id)
    form = TrainForm(request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_valid():
        try:
            return redirect(services.start_pipeline(task, request.user, **form.cleaned_data))
        except InputError as error:
            form.add_error("overrides", str(error))
    context = {
        "task": task,
        "form": form,
        "settings": SpecForm(task.spec),
        "page": page_of(request, selectors.newest_pipelines().filter(task=task)),
    }
    return render(request, "runs/task.html", context, status=422 if form.errors else 200)


def pipeline_list(request: HttpRequest) -> HttpResponse:
    return render(request, "runs/pipelines.html", {"page": page_of(request, selectors.newest_pipelines())})


def run_list(request: HttpRequest) -> HttpResponse:
    return render(request, "runs/runs.html", {"page": page_of(request, selectors.newest_runs())})


def pipeline_page(request: HttpRequest, pipeline_id: int) -> HttpResponse:
    pipeline = get_object_or_404(selectors.newest_pipelines(), pk=pipeline_id)
    return render(request, "runs/pipeline.html", {"pipeline": pipeline, **_report(list(pipeline.runs.all()))})


def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    lineage = {"Part of": run.pipelines.all(), "Reads": run.inputs.all(), "Feeds": run.dependents.all()}
    return render(request, "runs/run.html", {"run": run, "lineage": lineage, **_report([run])})


def run_log(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    if not run.log_path.exists():
        raise Http404
    # Not streamed: a log that grows meanwhile would outrun the length in the header.
    return HttpResponse(run.log_path.read_bytes(), content_type="text/plain; charset=utf-8")


@require_POST
def cancel_run(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    lifecycle.cancel(run.pk)
    return redirect(run)


@require_POST
def cancel_pipeline(request: HttpRequest, pipeline_id: int) -> HttpResponse:
    pipeline = get_object_or_404(Pipeline, pk=pipeline_id)
    services.cancel_pipeline(pipeline)
    return redirect(pipeline)


def _report(runs: Sequence[Run]) -> dict[str, Any]:
    """What `runs/_report.html` shows of one run or of a pipeline's. The latest come first."""
    started = [run for run in reversed(runs) if run.started_at]
    finished = [run for run in started if run.status == Status.FINISHED]
    return {
        "runs": runs,
        "is_active": any(run.is_active for run in runs),
        "cause_of_end": next((run for run in runs if run.reason), None),
        "judged": next((run for run in finished if "clean_success_interval" in (run.summary or {})), None),
        "summaries": [(run, [f"runs/summaries/{run.kind}.html", "runs/summaries/any.html"]) for run in finished],
        "tip_radius_m": TIP_RADIUS_M,
        "replayed": next((run for run in finished if (run.folder / "episodes").is_dir()), None),
        "logged": started[0] if started else None,
        "log": selectors.log_tail(started[0]) if started else "",
    }
