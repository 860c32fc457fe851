"""Sets of scans through the API and in Chromium, and the replay of an episode in three dimensions."""

import io
import os
import re
import threading
import zipfile
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from pivotcore.rearrange.goals import errand_between
from pivotcore.rearrange.interfaces import Command
from pivotcore.rearrange.plant import PandaPlant
from pivotcore.rearrange.poses import moved, sizes, to_coordinates
from pivotcore.rearrange.scene import PIECE_LINKS, arm_pieces
from pivotcore.rearrange.shape_folder import read_shapes
from pivotcore.rearrange.worlds import numbered_world
from pivotcore.specs.episode import EpisodeHeader, Outcome, write_episodes
from pivotcore.specs.errors import InputError
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.scans import MOST_BYTES
from pivotcore.specs.spatial_episode import Piece, SpatialEpisode
from pivotcore.specs.stored import RunRecord
from tests.rearrange.scan_samples import BRACKET_OBJ, box, exported
from webapp.accounts.models import Token
from webapp.accounts.services import issue_token
from webapp.shapes import claims, selectors
from webapp.shapes.models import Scan, ScanSet, Stage
from workers import scanner

from .processes import Installation
from .test_rearrange_pages import figures
from .test_storage import zipped

BOX = exported(box(), "stl")
MEASURES = {"size": [120, 80, 50], "triangles": 12, "hole_share": 0}


@pytest.fixture
def upload(owner):
    client = Client(headers={"Authorization": f"Bearer {issue_token(owner, Token.Purpose.API)}"})

    def post(files, name="Kitchen things", path="shapes"):
        sent = [SimpleUploadedFile(filename, content) for filename, content in files.items()]
        return client.post(f"/api/{path}", {"name": name, "files": sent})

    return post


@pytest.fixture
def unconfirmed(upload):
    upload({"box.stl": BOX})
    Scan.objects.update(stage=Stage.UNCONFIRMED, measures=MEASURES)
    return ScanSet.objects.get()


def work():
    scanner.do_scans(threading.Event())


def test_from_an_upload_to_a_set_that_stays_while_it_is_used(api, upload, tmp_path):
    made = upload({"box.mtl": b"newmtl a", "box.stl": BOX, "cut.stl": BOX[:300]}).json()
    path = f"shapes/{made['id']}"
    assert (made["key"], made["stage"]) == ("kitchen-things", "reading")
    assert "still being read" in api("post", f"{path}/confirm", {"units": {"box": "mm"}}).json()["detail"]
    work()
    good, cut, material = api("get", path).json()["scans"]
    assert (good["stage"], good["measures"]["size"]) == ("unconfirmed", pytest.approx([120, 80, 50]))
    assert cut["reason"] == "cut.stl: cut short, or not an STL file: its header promises 12 triangles, and it has 4"
    assert material["reason"].startswith("box.mtl: not an STL, OBJ or GLB")

    assert api("post", f"{path}/confirm", {"units": {"box": "mm"}}).json()["stage"] == "splitting"
    with pytest.raises(InputError, match="not ready"):
        selectors.set_folder("kitchen-things")
    work()
    assert len(api("get", path).json()["scans"][0]["facts"]["stable_poses"]) == 6
    assert selectors.set_choices() == [("kitchen-things", "Kitchen things (1 object)")]
    (shape,) = read_shapes(selectors.set_folder("kitchen-things"))
    assert shape.radius_m == pytest.approx(np.linalg.norm((0.06, 0.04, 0.025)))
    archive = zipfile.ZipFile(io.BytesIO(api("get", f"{path}/pieces.zip").content))
    assert archive.namelist() == ["kitchen-things/box/piece_0.stl"]

    changes = [
        upload({"more.stl": BOX}, path=f"{path}/scans"),
        api("post", f"{path}/confirm", {"units": {"box": "mm"}}),
        api("delete", f"shapes/scans/{good['id']}"),
    ]
    assert all("cannot change" in answer.json()["detail"] for answer in changes)
    spec = {"name": "Mine", "skill": "rearrange"}
    task = api("post", "tasks", spec | {"object": {"meshes": "kitchen-things"}}).json()
    run = api("post", "runs", {"task": task["id"], "kind": "teacher"}).json()
    assert "Mine, uses it" in api("delete", path).json()["detail"]
    api("put", f"tasks/{task['id']}", spec)
    assert f"teacher run {run['id']} uses it" in api("delete", path).json()["detail"]
    api("post", f"runs/{run['id']}/cancel")
    api("delete", f"runs/{run['id']}")
    assert api("delete", path).status_code == 204
    assert [*tmp_path.glob("shapes/*"), *tmp_path.glob("scans/*")] == []


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("../..", {"box.stl": BOX}, "name: needs a letter"),
        ("a\0b", {"box.stl": BOX}, "name: needs a letter"),
        ("x" * 61, {"box.stl": BOX}, "name: needs a letter"),
        ("KITCHEN  things", {"box.stl": BOX}, "name: there is a set"),
        ("New", {"box.ply": BOX, "empty.stl": b""}, "box.ply: not an STL.*empty.stl: the file is empty"),
    ],
)
def test_a_bad_upload_is_refused_and_leaves_nothing(upload, unconfirmed, tmp_path, name, files, message):
    assert re.match(message, upload(files, name).json()["detail"])
    assert (ScanSet.objects.count(), list(tmp_path.glob("scans/*"))) == (1, [unconfirmed.scans_folder])
    assert Scan.objects.get().upload_path.read_bytes() == BOX


@pytest.mark.parametrize(
    ("units", "message"),
    [
        ({}, "box needs one of"),
        ({"box": "feet"}, "units.box"),
        ({"box": "m"}, "is it in mm"),
        ({"box": "mm", "mug": "mm"}, "no scan called 'mug'"),
    ],
)
def test_wrong_units_confirm_nothing(api, unconfirmed, units, message):
    assert message in api("post", f"shapes/{unconfirmed.pk}/confirm", {"units": units}).json()["detail"]
    assert (ScanSet.objects.get().is_confirmed, unconfirmed.stage) == (False, "unconfirmed")


def test_a_viewer_only_looks_and_a_researcher_deletes_only_their_own(as_role, unconfirmed):
    page = as_role("viewer")[0].get(unconfirmed.get_absolute_url()).text
    assert "120 \N{MULTIPLICATION SIGN} 80" in page
    assert "<button" not in page
    api = as_role("researcher")[1]
    assert api("delete", f"shapes/{unconfirmed.pk}").status_code == 403
    assert api("delete", f"shapes/scans/{Scan.objects.get().pk}").status_code == 403
    assert as_role("operator")[1]("delete", f"shapes/{unconfirmed.pk}").status_code == 204


def test_a_process_that_runs_out_of_memory_or_time_is_a_refusal(upload, monkeypatch):
    upload({"dense.stl": exported(box().subdivide_to_size(2), "stl")})
    monkeypatch.setattr(scanner, "MOST_MEMORY_BYTES", 10**6)
    work()
    assert "crashed, or needed over 0.001 GB" in Scan.objects.get().reason

    Scan.objects.update(stage=Stage.READING)
    monkeypatch.undo()
    monkeypatch.setattr(scanner, "LONGEST_S", 0.001)
    work()
    assert "took more than 0.001 s" in Scan.objects.get().reason


def test_a_scan_passes_to_another_worker_when_its_own_stops_or_dies(upload):
    upload({"box.stl": BOX})
    threading.Timer(0.05, (stopping := threading.Event()).set).start()
    scanner.do_scans(stopping)
    first = claims.claim_next(60)
    assert (first.stage, claims.claim_next(60)) == ("reading", None)
    Scan.objects.update(claimed_until=timezone.now() - timedelta(seconds=1))
    second = claims.claim_next(60)
    claims.refuse(first, "too late")
    claims.refuse(second, "in time")
    assert Scan.objects.get().reason == "box.stl: in time"


def pixels_of(view, test):
    """How many of its canvas's pixels pass a test of r, g and b."""
    return view.locator("canvas").evaluate(f"""async (canvas) => {{
        for (let n = 0; n < 2; n++) await new Promise(requestAnimationFrame);
        const {{ data }} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        let count = 0;
        for (let n = 0; n < data.length; n += 4) {{ const [r, g, b] = data.subarray(n, n + 3); count += {test}; }}
        return count;
    }}""")


OBJECT, GHOST, CLOUD = "r > b + 50 && g > b", "g > r + 20 && g > b + 8", "b > r + 100 && g > r + 90"


def test_confirming_units_in_the_browser_and_restoring_the_set(page, lab, tmp_path):
    with (tmp_path / "huge.stl").open("wb") as huge:
        os.truncate(huge.fileno(), MOST_BYTES + 1)
    (tmp_path / "bracket.obj").write_bytes(BRACKET_OBJ + b"# padding past other requests' limit\n" * 60_000)
    (tmp_path / "eraser.glb").write_bytes(exported(box((4, 2, 1)), "glb"))
    (tmp_path / "cut.stl").write_bytes(BOX[:300])
    page.get_by_role("link", name="Shapes").click()
    page.get_by_label("Name").fill("Desk <b>things</b>")
    page.get_by_label("Scans").set_input_files(tmp_path / "huge.stl")
    assert "huge.stl is over 64 MB" in page.get_by_label("Scans").evaluate("input => input.validationMessage")
    page.get_by_label("Scans").set_input_files([tmp_path / name for name in ("bracket.obj", "eraser.glb", "cut.stl")])
    page.get_by_role("button", name="Upload").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Desk <b>things</b> units to confirm")
    expect(page.locator(".alert")).to_contain_text("cut.stl: cut short")
    bracket, eraser = page.locator("scan-view").all()
    expect(bracket.get_by_label(re.compile(r"mm\s+100 . 100 . 30 mm"))).to_be_checked()
    expect(bracket.locator("[value=m]")).to_be_disabled()
    expect(eraser.locator("canvas[width]")).to_be_visible()
    in_inches = pixels_of(eraser, OBJECT)
    eraser.get_by_label(re.compile(r"cm\s+40 . 20 . 10 mm")).check()
    assert 0 < pixels_of(eraser, OBJECT) < in_inches / 3
    page.get_by_role("button", name="Confirm units").click()

    expect(page.locator("h1 .status")).to_have_text("ready")
    expect(eraser).to_contain_text("1 convex piece and")
    expect(bracket.locator("canvas[width]")).to_be_visible()
    assert (lying := pixels_of(bracket, OBJECT)) > 1000
    bracket.get_by_role("radio").last.check()
    assert pixels_of(bracket, OBJECT) != lying
    page.get_by_role("link", name="Make a task").click()
    expect(page.get_by_label("Meshes")).to_have_value("desk-bthingsb")
    page.get_by_role("button", name="Save task").click()
    expect(page.locator("main")).to_contain_text("The objects of desk-bthingsb")

    lab.command("backup", tmp_path / "backup.tar")
    (copy := Installation(tmp_path / "copy")).command("restore", tmp_path / "backup.tar")
    assert [shape.name for shape in read_shapes(copy.data / "shapes/desk-bthingsb")] == ["bracket", "eraser"]
    assert len(list(copy.data.glob("scans/*/*/upload.*"))) == 3


def pushing_episode(task, number, is_student):
    """The fingertips go for the object's centre."""
    rng = np.random.default_rng(number)
    world, plant = numbered_world(task, number, rng), PandaPlant(task, 1, rng)
    seen = [plant.reset(np.array([0]), [world])]
    for _ in range(30):
        residual = np.hstack([seen[-1].truth.pose[:, :3, 3] - seen[-1].arm.tip_m, np.zeros((1, 3))])
        seen.append(plant.step(Command(residual, np.full((1, 7), 100.0), np.ones((1, 7)), np.array([False]))))
    poses, shape = np.concatenate([own.truth.pose for own in seen]), plant.bodies.set.shapes[world.body.shape]
    errand = errand_between(poses, np.broadcast_to(world.goal, poses.shape), np.zeros((len(poses), 3)))
    forces_n = [float(sizes(own.truth.force_n[0])) for own in seen]
    outcome = Outcome(
        **dict.fromkeys(("success", "clean_success"), not is_student),
        **dict.fromkeys(("peak_force_n", "peak_10ms_force_n"), max(forces_n)),
        cause="ran out of time on another face" if is_student else None,
        final_angle_deg=np.degrees(errand.angle_rad[-1]),
        final_distance_m=errand.distance_m[-1],
        seconds=3,
    )
    properties = {key: value for key, value in vars(world.body).items() if key != "shape"} | {"other_face": 0}
    controller, name = ("student", "<b>mug</b>") if is_student else ("teacher", "wedge")

    def as_pieces(meshes, scale):
        return [Piece(vertices_m=(own.vertices * scale).tolist(), triangles=own.faces.tolist()) for own in meshes]

    return SpatialEpisode(
        header=EpisodeHeader(controller=controller, world=properties, object=name, outcome=outcome),
        pieces=as_pieces(shape.pieces, world.body.radius_m),
        links=as_pieces(arm_pieces(), 1),
        goal=to_coordinates(world.goal).tolist(),
        time_s=[step / 10 for step in range(len(seen))],
        pose=to_coordinates(poses).tolist(),
        link_poses=[to_coordinates(own.arm.links[0, PIECE_LINKS]).tolist() for own in seen],
        distance_m=errand.distance_m.tolist(),
        rotation_rad=errand.angle_rad.tolist(),
        force_n=forces_n,
        clouds_m=moved(poses, shape.hull.vertices * world.body.radius_m).tolist() if is_student else None,
        estimated_pose=(to_coordinates(poses) + np.eye(7)[0] * 0.01).tolist() if is_student else None,
    )


def test_an_episode_replays_in_three_dimensions(page, lab, tmp_path):
    task = RearrangeTask.parse({"name": "Clutter", "object": {"shapes": 2}})
    (folder := tmp_path / "out/teacher").mkdir(parents=True)
    (folder.parent / "report.json").write_text("{}")
    summary = figures(9) | {"steps": 1500, "seconds": 1}
    RunRecord(kind="teacher", task=task, config={}, versions={}, summary=summary).write(folder / "run.json")
    write_episodes(folder, [pushing_episode(task, 0, False), pushing_episode(task, 1, True)])
    (tmp_path / "out.zip").write_bytes(zipped(folder.parent).read())
    page.goto(f"{lab.url}/runs")
    page.locator("input[type=file]").set_input_files(tmp_path / "out.zip")

    viewer = page.locator("episode-viewer")
    failure = "✕ 1 · <b>mug</b>, ran out of time on another face"
    expect(viewer.locator("option")).to_have_text([failure, re.compile("✓ 0 · wedge")])
    expect(viewer.locator(".caption")).to_contain_text(re.compile(r"episode 1: <b>mug</b>.*ends \d+ mm and \d+° off"))
    assert viewer.locator(".caption").evaluate("caption => caption.scrollWidth <= caption.clientWidth")
    expect(viewer.locator(".plot")).to_contain_text(re.compile("Distance.*Rotation.*Force"))
    expect(viewer.locator(".scene")).to_be_hidden()
    assert min(pixels_of(viewer, colour) for colour in (OBJECT, GHOST, CLOUD)) > 100

    def picture():
        pixels_of(viewer, "0")
        return viewer.locator("canvas").evaluate("canvas => canvas.toDataURL()")

    pictures = [picture()]
    viewer.get_by_role("button", name="Play").click()
    expect(viewer.locator(".clock")).to_have_text("3.0 / 3.0 s")
    pictures.append(picture())
    viewer.locator("canvas").drag_to(viewer.locator("canvas"), target_position={"x": 40, "y": 200})
    pictures.append(picture())
    viewer.get_by_label("Zoom in").click()
    pictures.append(picture())
    assert len(set(pictures)) == 4
    viewer.locator("canvas").dblclick()
    assert picture() == pictures[1]
    viewer.locator("canvas").press("n")
    expect(viewer.locator(".caption")).to_contain_text("Teacher, episode 0: wedge")
    expect(viewer.get_by_text("Student's cloud")).to_be_hidden()
    assert pixels_of(viewer, CLOUD) == 0
