"""Every operation of the HTTP API."""

from benchmarks.interfaces.client import Client, upload
from benchmarks.interfaces.lab import Lab, read_scans
from benchmarks.interfaces.pages import EXAMPLE
from webapp.accounts.models import User
from webapp.catalog.views import NEW_OBJECT

LISTS = ("tasks", "objects", "shapes", "runs", "pipelines", "queue", "kinds", "users", "invitations", "tokens")


def read_api(client: Client, lab: Lab) -> None:
    for path in (*LISTS, "docs", "openapi.json", "objects/1", f"tasks/{lab.task}", f"tasks/{lab.task}/toml"):
        client.get(f"/api/{path}")
    for part in ("", "/curves", "/log", "/provenance", "/bundle"):
        client.get(f"/api/runs/{lab.teacher}{part}")
    for part in ("episodes", "episodes/0"):
        client.get(f"/api/runs/{lab.evaluation}/{part}")
    largest = max(client.get(f"/api/runs/{lab.teacher}/files"), key=lambda file: file["size_bytes"])
    for path in (f"files/{largest['id']}", f"pipelines/{lab.pipeline}", f"sweeps/{lab.sweep}"):
        client.get(f"/api/{path}")
    for part in ("", "/report.html"):
        client.get(f"/api/studies/{lab.study}{part}")
    scan = client.get(f"/api/shapes/{lab.scan_set}")["scans"][0]
    client.get(f"/api/shapes/{lab.scan_set}/pieces.zip")
    client.get(f"/api/shapes/scans/{scan['id']}/drawing")
    for part in ("", "/curves", "/curves.csv"):
        client.get(f"/api/compare{part}?sweep={lab.sweep}&kind=teacher&group=teacher.discount&key=clean_success")
    client.get("/api/compare/runs.csv")


def write_api(client: Client, lab: Lab) -> None:
    for write in (_catalog, _runs, _shapes, _team):
        write(client, lab)


def _catalog(client: Client, lab: Lab) -> None:
    for noun, values in {"tasks": {"name": "Tea box"}, "objects": NEW_OBJECT.given()}.items():
        made = client.post(f"/api/{noun}", values)["id"]
        client.send("PUT", f"/api/{noun}/{made}", values)
        client.post(f"/api/{noun}/{made}/duplicate")
        client.send("PATCH", f"/api/{noun}/{made}")
    client.post("/api/checks", {"name": "Tea box"})
    client.post("/api/tasks/import", {"file": upload(EXAMPLE)})
    client.post("/api/objects/import", {"file": upload(lab.folder / "objects.csv")})


def _runs(client: Client, lab: Lab) -> None:
    task = {"task": lab.task}
    client.post("/api/estimates", task | lab.sweep_settings)
    started = {
        "runs": client.post("/api/runs", task | {"kind": "demos"}),
        "pipelines": client.post("/api/pipelines", task | {"preset": "smoke"}),
        "sweeps": client.post("/api/sweeps", task | lab.sweep_settings),
    }
    for noun, made in started.items():
        for action in ("cancel", "resume"):
            client.post(f"/api/{noun}/{made['id']}/{action}", note=action * (noun != "runs"))
    client.post("/api/studies", task | {"name": "mass-error", "preset": "smoke", "seeds": 2 * lab.scale})
    client.get("/api/queue", "with a sweep waiting")
    client.post(f"/api/runs/{lab.teacher}/tools/envelope")
    first = client.post("/api/runs/import", {"file": upload(lab.folder / "result.zip")})["runs"][0]["id"]
    client.send("PATCH", f"/api/runs/{first}", {"tags": ["best"]})
    client.send("DELETE", f"/api/runs/{first}?with_dependents=true")


def _shapes(client: Client, lab: Lab) -> None:
    made = client.post("/api/shapes", {"name": "Soaps", "files": [upload(lab.folder / "soap.stl")]})["id"]
    boxes = [upload(lab.folder / "box.stl") for _ in range(9 * lab.scale)]
    last = client.post(f"/api/shapes/{made}/scans", {"files": boxes})["scans"][-1]
    client.send("DELETE", f"/api/shapes/scans/{last['id']}")
    client.post(f"/api/shapes/{made}/confirm", {"units": dict.fromkeys(read_scans(made), "mm")})
    client.send("DELETE", f"/api/shapes/{made}")


def _team(client: Client, lab: Lab) -> None:
    client.send("PUT", f"/api/users/{User.objects.latest('pk').pk}", {"role": "researcher"})
    for noun, values in {"invitations": {"role": "viewer"}, "tokens": {}}.items():
        client.post(f"/api/{noun}", values)
        client.send("DELETE", f"/api/{noun}/{client.get(f'/api/{noun}')[0]['id']}")
