"""Every page and form."""

from pathlib import Path

from pydantic import BaseModel

from benchmarks.interfaces.client import Client, upload
from benchmarks.interfaces.lab import DISCOUNTS, Lab, read_scans
from pivotlab.serving.installation import sign_in_link
from webapp.accounts import team
from webapp.accounts.models import Invitation, Role, Token, User
from webapp.accounts.services import user_named
from webapp.catalog.models import SavedObject
from webapp.catalog.views import NEW_OBJECT, NEW_TASK
from webapp.console.views import NEW_CELL
from webapp.runs.models import Run, Status
from webapp.shapes.models import Scan
from webapp.spec_form import SpecForm

EXAMPLE = Path(__file__).parents[2] / "examples/pudding-box.toml"
LISTS = ("", "objects", "pipelines", "runs", "compare", "studies", "shapes", "cells", "queue", "team", "account")


def read_pages(client: Client, lab: Lab) -> None:
    for path in (*LISTS, "healthz", "sign-in", "tasks/new", "objects/new", "objects/1", "objects/1/task", "cells/new"):
        client.get(f"/{path}")
    for page in ("", "/edit", "/download", "/feasibility", "/launch"):
        client.get(f"/tasks/{lab.task}{page}")
    for page in ("", "/log", "/delete", "/tools/envelope"):
        client.get(f"/runs/{lab.teacher}{page}")
    for page in ("", "/report.html", "/results.csv"):
        client.get(f"/studies/{lab.study}{page}")
    for page in ("", "/edit", "/download", "/tags", "/log"):
        client.get(f"/cells/{lab.cell}{page}")
    for path in (f"pipelines/{lab.pipeline}", f"sweeps/{lab.sweep}", f"shapes/{lab.scan_set}"):
        client.get(f"/{path}")
    client.get(f"/shapes/{lab.scan_set}/pieces.zip")
    client.get(f"/runs/{lab.student}", "a student with its trials")
    client.get(f"/runs/{lab.rearranged}", "rearranging")
    client.get(f"/runs/{lab.trial}", "a trial")
    client.get("/runs?q=cereal+teacher.discount>0.92&sort=-result.clean_success", "searched and sorted")
    client.get(f"/compare?sweep={lab.sweep}&kind=evaluation&group=teacher.discount", "a sweep")
    client.get(f"/studies?task={lab.task}&seeds={2 * lab.scale}", "estimating all", is_htmx=True)


def post_forms(client: Client, lab: Lab) -> None:
    for post in (_catalog, _runs, _shapes, _console, _team):
        post(client, lab)


def _typed(spec: BaseModel) -> dict[str, list[str]]:
    return {field.key: field.texts for field in SpecForm(spec).fields}


def _catalog(client: Client, lab: Lab) -> None:
    for noun, spec in {"tasks": NEW_TASK, "objects": NEW_OBJECT}.items():
        client.post(f"/{noun}/preview", _typed(spec))
        made = client.post(f"/{noun}/new", _typed(spec)) or SavedObject.objects.latest("pk").pk
        client.post(f"/{noun}/{made}/duplicate")
        client.post(f"/{noun}/{made}/archive")
    client.post("/tasks/upload", {"file": upload(EXAMPLE)})
    client.post("/objects/import", {"file": upload(lab.folder / "objects.csv")}, "previewing a sheet")


def _runs(client: Client, lab: Lab) -> None:
    axis = {"axis": "teacher.discount", "values": ", ".join(map(str, DISCOUNTS))}
    swept = {"preset": "smoke", "seeds": f"1-{5 * lab.scale}", **axis}
    client.post(f"/tasks/{lab.task}/launch", swept, "estimating a sweep", is_htmx=True)
    pipeline = client.post(f"/tasks/{lab.task}/launch", {"preset": "smoke"})
    run = Run.objects.filter(pipelines=pipeline).first().pk
    study = client.post("/studies", {"name": "mass-error", "preset": "smoke", "seeds": 2 * lab.scale})
    for path in (f"runs/{run}", f"pipelines/{pipeline}", f"studies/{study}"):
        client.post(f"/{path}/cancel")
        client.post(f"/{path}/resume")
    for action in ("cancel", "resume"):  # the API times them on a sweep that is queued
        client.post(f"/sweeps/{lab.sweep}/{action}", note="finished already")
    client.post(f"/runs/{run}/notes", {"notes": "Slipped twice", "tags": "best, wall"})
    client.post("/runs/import", {"file": upload(lab.folder / "result.zip")})
    client.post(f"/runs/{Run.objects.last().pk}/delete")


def _shapes(client: Client, lab: Lab) -> None:
    made = client.post("/shapes", {"name": "Soaps", "files": [upload(lab.folder / "soap.stl")]})
    client.post(f"/shapes/{made}/scans", {"files": [upload(lab.folder / "box.stl") for _ in range(9 * lab.scale)]})
    client.post(f"/shapes/scans/{Scan.objects.last().pk}/remove")
    client.post(f"/shapes/{made}/confirm", {f"unit:{name}": "mm" for name in read_scans(made)})
    client.post(f"/shapes/{made}/delete")


def _console(client: Client, lab: Lab) -> None:
    client.post("/cells/new", _typed(NEW_CELL))
    (toml := lab.folder / "cell.toml").write_text('name = "spare"\n[robot]\ndriver = "sim"\n')
    client.post("/cells/upload", {"file": upload(toml)})
    client.post(f"/runs/{lab.trial}/confirm", {"verdict": "success"})
    fit = client.post(f"/runs/{lab.trial}/tools/fit", note="a fit")
    summary = {"estimates": [{"key": "object.mass_kg", "range": [0.2, 0.3]}]}
    Run.objects.filter(pk=fit).update(status=Status.FINISHED, summary=summary)
    client.post(f"/runs/{fit}/task")
    client.post(f"/cells/{lab.cell}/connect", {"controller": f"run-{lab.student}"})
    client.get(f"/cells/{lab.cell}", "connected")
    client.post(f"/cells/{lab.cell}/stop", note="with no worker to hear it", status=503)
    client.post(f"/cells/{lab.cell}/disconnect")


def _team(client: Client, lab: Lab) -> None:
    client.post("/team", {"invite": Role.VIEWER})
    client.post(f"/team/invitations/{Invitation.objects.latest('pk').pk}/revoke")
    client.post(f"/team/{User.objects.latest('pk').pk}", {"role": Role.VIEWER})
    client.post("/account", {"action": "token"})
    client.post(f"/account/tokens/{Token.objects.latest('pk').pk}/revoke")
    client.get(f"/join/{team.invite(user_named(None), Role.VIEWER)}")
    client.get(sign_in_link(lab.folder / "data", None))
    client.post("/sign-out")
    client.sign_in()
