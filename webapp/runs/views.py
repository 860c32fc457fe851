from collections import Counter
from collections.abc import Sequence
from typing import IO, Any, cast

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from pivotcore.specs.kinds import KINDS, TOOLS, kinds_of
from pivotcore.specs.task import TIP_RADIUS_M
from webapp.accounts.http import SignedInRequest
from webapp.celery import TRAINING_QUEUE
from webapp.console import sessions
from webapp.paging import page_of
from webapp.runs import fleet, importing, selectors, services, storage
from webapp.runs.curves import curve_labels
from webapp.runs.models import Pipeline, Run, Status, Sweep
from webapp.tools.services import tools_for
from webapp.transfers import uploaded


def pipeline_list(request: HttpRequest) -> HttpResponse:
    return render(request, "runs/pipelines.html", {"page": page_of(request, selectors.newest_pipelines())})


def pipeline_page(request: HttpRequest, pipeline_id: int) -> HttpResponse:
    pipeline = get_object_or_404(selectors.newest_pipelines(), pk=pipeline_id)
    return render(request, "runs/pipeline.html", {"pipeline": pipeline, **_report(list(pipeline.runs.all()))})


def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    context = {
        "run": run,
        "lineage": {
            "Part of": run.pipelines.all(),
            "Made from": selectors.ancestors(run),
            "Feeds": selectors.descendants(run),
        },
        "versions": selectors.package_versions(run),
        "tools": tools_for(run),
        "can_clone": run.kind in KINDS,
        "can_feed": not run.can_resume and any(run.kind in kind.inputs for kind in KINDS.values()),
    }
    return render(request, "runs/run.html", context | _report([run]))


def sweep_page(request: HttpRequest, sweep_id: int) -> HttpResponse:
    sweep = get_object_or_404(Sweep, pk=sweep_id)
    runs = list(selectors.runs_of(sweep).only("kind", "status"))
    statuses = Counter(run.status for run in runs)
    context = {
        "sweep": sweep,
        "page": page_of(request, selectors.newest_pipelines().filter(sweep=sweep).reverse()),
        "statuses": [(status, statuses[status]) for status in Status.values if status in statuses],
        "runs_by_kind": [
            (kind, own)
            for kind in kinds_of(sweep.task.skill).values()
            if (own := [r for r in runs if r.kind == kind.name])
        ],
    }
    return render(request, "runs/sweep.html", context | state_of(runs))


def queue_page(request: HttpRequest) -> HttpResponse:
    return render(request, "runs/queue.html", {"queue": fleet.queue_state(), "largest": storage.largest_runs()})


def run_log(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    if not run.log_path.exists():
        raise Http404
    # Not streamed: a log that grows meanwhile would outrun the length in the header.
    return HttpResponse(run.log_path.read_bytes(), content_type="text/plain; charset=utf-8")


@require_POST
def control(request: SignedInRequest, model: type[Run | Pipeline | Sweep], item_id: int, action: str) -> HttpResponse:
    item = cast(Run | Pipeline | Sweep, get_object_or_404(model, id=item_id))
    if action == "cancel":
        sessions.stop_if_trial(item, request.user)
    services.ACTIONS[action](item)
    return redirect(item)


@require_POST
def annotate_run(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    tags = [tag for tag in request.POST.get("tags", "").split(",") if tag.strip()]
    services.annotate(run, services.Annotation.parse({"notes": request.POST.get("notes", ""), "tags": tags}))
    return redirect(run)


def delete_run(request: SignedInRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    dependents = selectors.descendants(run)
    # A run that came to depend on it since the page was shown gets the page shown again.
    if request.method == "POST" and request.POST.getlist("dependent") == [str(each.pk) for each in dependents]:
        storage.delete_run(run, request.user, with_dependents=True)
        return redirect("runs")
    freed_bytes = sum(each.size_bytes for each in [run, *dependents])
    return render(request, "runs/delete.html", {"run": run, "dependents": dependents, "freed_bytes": freed_bytes})


@require_POST
def import_runs(request: SignedInRequest) -> HttpResponse:
    return redirect(importing.import_archive(cast(IO[bytes], uploaded(request)), request.user))


def state_of(runs: Sequence[Run]) -> dict[str, Any]:
    """Which buttons apply to these runs, and why any of them waits."""
    waits = any(run.status == Status.QUEUED for run in runs)
    return {
        "is_active": any(run.is_active for run in runs),
        "can_resume": any(run.can_resume for run in runs),
        "unserved_queues": {TRAINING_QUEUE}.intersection(fleet.unserved_queues()) if waits else (),
        "disk_is_full": waits and storage.is_full(),
    }


def _summary_templates(run: Run) -> list[str]:
    """The first that exists is used."""
    return [f"runs/{run.skill}/{run.kind}.html", f"runs/summaries/{run.kind}.html", "runs/summaries/any.html"]


def _report(runs: Sequence[Run]) -> dict[str, Any]:
    """What `runs/report.html` shows of one run or of a pipeline's. The latest come first."""
    started = [run for run in reversed(runs) if run.started_at]
    finished = [run for run in started if run.status == Status.FINISHED]
    return state_of(runs) | {
        "runs": runs,
        "charts": [
            (run, f"id={run.pk}", [run], curve_labels([run]) if run.attempt or run in finished else {})
            for run in reversed(runs)
        ],
        "with_policy": next(filter(storage.has_policy, finished), None),
        "cause_of_end": next((run for run in runs if run.reason), None),
        "judged": next((run for run in finished if "clean_success_interval" in (run.summary or {})), None),
        "figures": [(run, f"tools/{run.kind}.html") for run in finished if run.kind in TOOLS],
        "summaries": [(run, _summary_templates(run)) for run in finished if run.kind not in TOOLS],
        "tip_radius_m": TIP_RADIUS_M,
        "replayed": next((run for run in finished if (run.folder / "episodes").is_dir()), None),
        "logged": started[0] if started else None,
        "log": selectors.log_tail(started[0]) if started else "",
    }
