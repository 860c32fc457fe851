from typing import IO, Any, cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from pivotcore.perception.printouts import printable_html
from pivotcore.specs.cell import Cell
from pivotcore.specs.console import Setup, parse_setup
from pivotcore.specs.panda_cell import PandaCell, TypedGoal, parse_cell
from pivotcore.specs.pipeline import read_task
from pivotcore.specs.rearrange import TABLE_CENTRE_M, TABLE_SIZE_M
from pivotcore.specs.task import TIP_RADIUS_M
from webapp.accounts.http import SignedInRequest, any_role
from webapp.catalog.task_files import as_toml
from webapp.console import cells, choices, sessions, trials
from webapp.console.models import SavedCell, Session, Trial
from webapp.paging import page_of
from webapp.runs.fleet import living_workers
from webapp.spec_form import SpecForm
from webapp.transfers import attachment, uploaded

NEW_CELL = Cell.parse({"name": "my-cell", "robot": {"driver": "melfa-emulator"}})
NEW_PANDA_CELL = PandaCell.parse({"name": "my-panda", "robot": {"driver": "panda-sim"}})
LOG_LINES = 8
JOGS = {
    "To wall": "0,-1,0",
    "From wall": "0,1,0",
    "Up": "0,0,1",
    "Down": "0,0,-1",
    "+x": "1,0,0",
    "\N{MINUS SIGN}x": "-1,0,0",
}
PANDA_JOGS = {
    "Forward": "1,0,0",
    "Back": "-1,0,0",
    "Up": "0,0,1",
    "Down": "0,0,-1",
    "Its left": "0,1,0",
    "Its right": "0,-1,0",
}


def cell_list(request: HttpRequest) -> HttpResponse:
    cells.add_simulated_cells()
    sessions.close_silent()
    served = set(living_workers().values_list("queue", flat=True))
    rows = [(cell, sessions.current(cell), cell.queue in served) for cell in SavedCell.objects.all()]
    return render(request, "console/cells.html", {"rows": rows})


def console(request: SignedInRequest, cell_id: int) -> HttpResponse:
    cell = get_object_or_404(SavedCell, pk=cell_id)
    sessions.close_silent()
    latest = cell.sessions.order_by("pk").last()
    context = {
        "cell": cell,
        "latest": latest,
        "series": latest and trials.series_of(latest),
        "log": cell.log.all()[:LOG_LINES],
        "may_drive": cell.admits(request.user),
        "is_served": living_workers().filter(queue=cell.queue).exists(),
    }
    if latest and latest.state != Session.State.CLOSED:
        return render(request, "console/live.html", context | _live_context(latest, request))
    options = {"options": choices.controller_options(cell), "objects": choices.object_options(cell)}
    return render(request, "console/connect.html", context | options)


def _live_context(session: Session, request: SignedInRequest) -> dict[str, Any]:
    setup = parse_setup(session.setup)
    limits = setup.config.cell.limits
    facts: dict[str, Any] = {
        "cell": session.cell_id,
        "session": session.pk,
        "is_mine": session.operator_id == request.user.pk,
        "is_pivoting": isinstance(setup, Setup),
        "force_limit_n": limits.force_n,
        "stale_s": {"camera": limits.camera_age_s, "robot": limits.robot_silence_s, "force": limits.robot_silence_s},
    }
    steps = [(step, step.replace("-", " ").capitalize(), words) for step, words in setup.calibration_steps.items()]
    context = {"session": session, "setup": setup, "facts": facts, "calibration_steps": steps}
    if isinstance(setup, Setup):
        task = setup.task
        facts.update(
            barrier_height_m=task.barrier_height_m, tip_radius_m=TIP_RADIUS_M, clean_force_n=task.limits.force_n
        )
        return context | {"jogs": JOGS}
    facts.update(table_centre_m=TABLE_CENTRE_M, table_size_m=TABLE_SIZE_M)
    return context | {"jogs": PANDA_JOGS, "goal_form": SpecForm(TypedGoal())}


@require_POST
def connect(request: SignedInRequest, cell_id: int) -> HttpResponse:
    cell = get_object_or_404(SavedCell, pk=cell_id)
    choice = choices.choose(cell, *(request.POST.get(key, "") for key in ("controller", "object", "object_name")))
    sessions.request(cell, request.user, choice)
    return redirect(cell)


@require_POST
def disconnect(request: SignedInRequest, cell_id: int) -> HttpResponse:
    sessions.disconnect(cell := get_object_or_404(SavedCell, pk=cell_id), request.user)
    return redirect(cell)


@any_role
@require_POST
def stop(request: SignedInRequest, cell_id: int) -> HttpResponse:
    if sessions.stop(cell_id, request.user):
        return HttpResponse() if "quietly" in request.GET else redirect("console", cell_id)
    message = "No worker heard this Stop. If a robot is moving, use its hardware emergency stop."
    return render(request, "refused.html", {"message": message}, status=503)


@require_POST
def confirm_trial(request: SignedInRequest, run_id: int) -> HttpResponse:
    trial = get_object_or_404(Trial, run__id=run_id)
    trials.confirm(trial, request.user, request.POST.get("verdict", ""), request.POST.get("note", ""))
    return HttpResponse() if "quietly" in request.GET else redirect(trial.run)


def edit_cell(request: SignedInRequest, cell_id: int | None = None) -> HttpResponse:
    cell = None if cell_id is None else get_object_or_404(SavedCell, pk=cell_id)
    spec = cell.spec if cell else NEW_PANDA_CELL if request.GET.get("skill") == "rearrange" else NEW_CELL
    form = SpecForm(spec, request.POST if request.method == "POST" else None)
    if form.spec is None:
        context = {"cell": cell, "form": form, "is_pivoting": isinstance(spec, Cell)}
        return render(request, "console/edit.html", context, status=422 if form.errors else 200)
    return redirect(cells.save_cell(form.spec, request.user, cell))


@require_POST
def upload_cell(request: SignedInRequest) -> HttpResponse:
    file = uploaded(request)
    return redirect(cells.save_cell(parse_cell(read_task(cast(IO[bytes], file), str(file.name))), request.user))


def download_cell(request: HttpRequest, cell_id: int) -> HttpResponse:
    cell = get_object_or_404(SavedCell, pk=cell_id)
    return HttpResponse(
        as_toml(cell.spec.model_dump(mode="json")), "application/toml", headers=attachment(f"{cell}.toml")
    )


def printable_tags(request: HttpRequest, cell_id: int) -> HttpResponse:
    return HttpResponse(printable_html(get_object_or_404(SavedCell, pk=cell_id).spec.tag_size_m))


def cell_log(request: HttpRequest, cell_id: int) -> HttpResponse:
    cell = get_object_or_404(SavedCell, pk=cell_id)
    return render(request, "console/log.html", {"cell": cell, "page": page_of(request, cell.log.all())})
