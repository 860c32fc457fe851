"""The `rearrange` skill in the pages and the API. No worker runs here."""

import io
import threading
import tomllib
import zipfile

import numpy as np
import pytest

from pivotcore.specs.pipeline import build_pipeline
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.stored import RunRecord
from pivotcore.stages.folder import read_result
from pivotcore.studies.catalogue import STUDIES
from pivotcore.studies.results import Condition
from pivotcore.studies.study import Study
from pivotcore.tensor_files import load_arrays, save_arrays
from webapp.catalog.models import SavedTask
from webapp.catalog.services import create_task
from webapp.launch.forms import LaunchForm, texts_of_clone
from webapp.launch.plan import Launch
from webapp.launch.services import start_pipeline
from webapp.runs import lifecycle
from webapp.runs.models import Fact, Run, Status
from webapp.shapes.models import ScanSet, Stage
from workers.supervisor import supervise

from .test_pages import SUMMARIES, as_posted, upload
from .test_storage import zipped


def figures(successes, **by_object):
    groups = {name: {"episodes": 10, "success": own, "clean_success": own / 2} for name, own in by_object.items()}
    return {
        "episodes": 20,
        "success": successes / 20,
        "clean_success": 0.35,
        "clean_count": 7,
        "clean_success_interval": [0.18, 0.57],
        "peak_force_p95_n": 21.0,
        "causes": {"ran out of time": 20 - successes},
        "by_goal": {"another face": {"episodes": 20, "success": successes / 20, "clean_success": 0.35}},
        "by_object": groups,
    }


EVALUATION = figures(14, **{"bowl": 1.0, "<b>mug</b>": 0.4}) | {
    "plant": "arm",
    "controller": "student",
    "track": "one-view",
    "teacher": figures(19, **{"bowl": 1.0, "<b>mug</b>": 0.9}),
    "unseen": figures(11, wedge=0.5, tee=0.6),
}


def finish_all():
    while run := lifecycle.claim_next("test"):
        own = EVALUATION if run.kind == "evaluation" else figures(9) | {"steps": 1500, "frames": 300, "updates": 4}
        lifecycle.end(run, Status.FINISHED, summary=SUMMARIES[run.kind] if run.is_pivoting else own)


@pytest.fixture
def kitchen(owner):
    scans = ScanSet.objects.create(name="Kitchen", key="kitchen", is_confirmed=True)
    scans.scans.create(name="mug", filename="mug.stl", stage=Stage.READY)
    scans.folder.mkdir(parents=True)
    return scans


@pytest.fixture
def moving(owner):
    return create_task(RearrangeTask(name="Clutter"), owner)


@pytest.fixture
def trained(moving, owner):
    pipeline = start_pipeline(moving, owner, Launch(preset="smoke"))
    finish_all()
    return pipeline


def test_the_form_and_the_file_give_back_the_same_task(signed_in, kitchen):
    values = {"goals": "planar", "object": {"meshes": "kitchen", "radius_m": None}, "camera": {"spread_m": 0.01}}
    spec = RearrangeTask.parse({"name": "Böx", **values})
    page = signed_in.post("/tasks/new", as_posted(spec, **{"object.radius_m": ["", ""]}))["Location"]
    assert '<option value="kitchen" selected>Kitchen (1 object)</option>' in signed_in.get(f"{page}/edit").text
    downloaded = signed_in.get(f"{page}/download").content
    assert tomllib.loads(downloaded.decode())["object"]["meshes"] == "kitchen"
    upload(signed_in, downloaded)
    assert [task.spec for task in SavedTask.objects.all()] == [spec, spec]


def test_the_api_takes_a_task_by_its_skill(api, task):
    made = api("post", "tasks", {"name": "Clutter", "skill": "rearrange", "goals": "planar"}).json()
    assert (made["spec"]["goals"], made["spec"]["object"]["shapes"]) == ("planar", 320)
    wrong = api("post", "tasks", {"name": "Clutter", "skill": "rearrange", "object": {"length_m": 0.1}})
    assert wrong.json()["detail"] == "object.length_m: unknown key"
    assert api("post", "tasks", {"name": "x", "skill": "juggle"}).json()["detail"].startswith("skill: ")
    assert api("put", f"tasks/{task.pk}", made["spec"]).json()["detail"].startswith("skill: ")
    assert list(api("get", "kinds?skill=rearrange").json()) == ["teacher", "student", "evaluation"]
    assert "RearrangeTask" in api("get", "openapi.json").json()["components"]["schemas"]


@pytest.mark.parametrize("value", ["{folder}", "../shapes/kitchen", "kitchen/", "."])
def test_meshes_name_an_uploaded_set_and_never_a_folder(api, signed_in, moving, kitchen, value):
    value = value.format(folder=kitchen.folder)
    spec = RearrangeTask.parse({"name": "Mine", "object": {"meshes": value}})
    launch = {"task": moving.pk, "overrides": {"object.meshes": value}}
    answers = [
        api("post", "tasks", spec.model_dump()),
        api("put", f"tasks/{moving.pk}", spec.model_dump()),
        api("post", "pipelines", launch),
        api("post", "pipelines", launch | {"overrides": {"object": {"meshes": value}}}),
        api("post", "sweeps", {"task": moving.pk, "axes": {"object.meshes": ["kitchen", value]}}),
        signed_in.post("/tasks/new", as_posted(spec)),
        signed_in.post(f"/tasks/{moving.pk}/launch", {"object.meshes": value}),
        upload(signed_in, f'name = "a"\nskill = "rearrange"\nobject.meshes = "{value}"'.encode()),
    ]
    assert [(each.status_code, "object.meshes: no set" in each.text) for each in answers] == [(422, True)] * 8
    assert (SavedTask.objects.get().spec, Run.objects.count()) == (moving.spec, 0)


def test_a_worker_starts_no_run_whose_meshes_are_a_folder(moving, owner, kitchen):
    start_pipeline(moving, owner, Launch(preset="smoke", until="teacher"))
    run = lifecycle.claim_next("test")
    run.task_values["object"]["meshes"] = str(kitchen.folder)
    supervise(run, threading.Event())
    run.refresh_from_db()
    assert (run.status, run.log_path.exists()) == (Status.FAILED, False)
    assert "object.meshes: no set" in run.reason


def test_a_sweep_over_tracks_trains_once(api, moving):
    body = {"task": moving.pk, "axes": {"evaluation.track": ["one-view", "three-views"]}}
    assert api("post", "estimates", body).json()["runs"] == 4
    sweep = api("post", "sweeps", body).json()
    assert [run["kind"] for run in sweep["pipelines"][1]["runs"]] == ["teacher", "student", "evaluation"]
    for body in (
        {"until": "demos"},
        {"overrides": {"demos.count": 3}},
        {"overrides": {"evaluation.controller": "mpc"}},
    ):
        assert api("post", "pipelines", {"task": moving.pk, **body}).status_code == 422


def test_a_result_shows_each_series_by_goal_and_by_object(signed_in, trained):
    page = signed_in.get(trained.get_absolute_url()).text
    for text in ("14 of 20", "48% to 85%", "11 of 20", "19 of 20", "another face", "wedge", "20% clean"):
        assert text in page
    assert page.index("&lt;b&gt;mug") < page.index("bowl")
    assert "<b>" not in page
    assert Fact.objects.filter(key="result.unseen.success").exists()
    assert not Fact.objects.filter(key__contains="by_object").exists()


def test_nothing_that_is_only_for_pivoting_is_offered(api, signed_in, moving, trained):
    student = trained.runs.get(kind="student")
    assert "envelope" not in signed_in.get(student.get_absolute_url()).text
    assert "Feasibility" not in signed_in.get(moving.get_absolute_url()).text
    assert signed_in.get(f"/studies?task={moving.pk}").text.count("Only for pivot-wall or pivot-free") == 5
    for path, body in [
        (f"runs/{student.pk}/tools/envelope", {}),
        ("checks", moving.values),
        ("studies", {"task": moving.pk, "name": "rewards"}),
    ]:
        assert api("post", path, body).json()["detail"].startswith("skill: ")


def test_judging_again_on_other_objects_trains_nothing(signed_in, moving, trained, kitchen):
    texts = texts_of_clone(trained.runs.get(kind="evaluation"), whole_pipeline=False)
    texts["object.meshes"], texts["evaluation.track"] = '"kitchen"', "three-views"
    signed_in.post(f"/tasks/{moving.pk}/launch", dict(texts.lists()))
    again = Run.objects.get(status=Status.QUEUED)
    assert (again.task_values["object"]["meshes"], again.config["track"]) == ("kitchen", "three-views")
    assert set(again.inputs.all()) == set(trained.runs.exclude(kind="evaluation"))
    [clone] = LaunchForm(moving, texts_of_clone(again, whole_pipeline=False)).plan.new_steps
    assert (clone.run.task_values, clone.run.config) == (again.task_values, again.config)


def test_the_command_line_finds_the_set_that_the_browser_trained_on(moving, owner, kitchen):
    pipeline = start_pipeline(moving, owner, Launch(overrides={"object.meshes": "kitchen"}, until="teacher"))
    (run := pipeline.runs.get()).folder.mkdir(parents=True)
    RunRecord(kind="teacher", task=run.task_values, config={}, versions={}, summary={}).write(run.folder / "run.json")
    assert read_result(pipeline.folder)[0].object.meshes == str(kitchen.folder)


def test_runs_of_both_skills_compare_without_being_pooled(api, signed_in, pipeline, trained):
    assert signed_in.get("/runs?q=skill=rearrange").context["page"].paginator.count == 3
    assert signed_in.get("/compare?all").status_code == api("get", "compare/runs.csv").status_code == 200
    found = api("get", "compare?kind=evaluation&group=seed").json()
    assert [group["name"] for group in found["groups"]] == ["evaluation: seed=0", "rearrange evaluation: seed=0"]
    assert {"skill", "object.mass_kg"} <= found["differences"].keys()
    assert not {"object.length_m", "goals"} & found["differences"].keys()


@pytest.fixture
def folder(tmp_path):
    """As `pivotlab run --until student` leaves it, on a folder that has the name of an uploaded set."""
    built = build_pipeline({"name": "From a shell", "skill": "rearrange", "object": {"meshes": "/private/kitchen"}})
    for kind, weights in {"teacher": "policy", "student": "student"}.items():
        (own := tmp_path / "out" / kind).mkdir(parents=True)
        config = built.configs[kind].model_dump(mode="json")
        RunRecord(kind=kind, task=built.task, config=config, versions={}, summary={"seconds": 7}).write(
            own / "run.json"
        )
        save_arrays(own / f"{weights}.safetensors", {"w": np.arange(3.0)}, {"task": built.task.model_dump(mode="json")})
    (tmp_path / "out/report.json").write_text("{}")
    return tmp_path / "out"


def test_an_import_keeps_the_weights_and_drops_the_path(api, signed_in, folder, kitchen, tmp_path):
    imported = api("post", "runs/import", file=zipped(folder))
    task_id, student_id = imported.json()["task"], imported.json()["runs"][1]["id"]
    bundle = api("get", f"runs/{student_id}/bundle")
    for answer in (imported, bundle, api("get", f"tasks/{task_id}/toml"), signed_in.get(f"/runs/{student_id}")):
        assert b"imported: kitchen" in answer.content
        assert b"/private" not in answer.content
    weights = zipfile.ZipFile(io.BytesIO(bundle.content)).extract("student.safetensors", tmp_path)
    assert load_arrays(weights)[0]["w"].tolist() == [0, 1, 2]
    again = {"task": task_id, "reuse": student_id}
    assert api("post", "pipelines", again).json()["detail"].startswith("object.meshes: no set")
    assert api("post", "pipelines", again | {"overrides": {"object.meshes": "kitchen"}}).status_code == 201


def test_an_import_with_damaged_weights_leaves_nothing(api, folder, owner):
    (folder / "student/student.safetensors").write_bytes(b"cut off")
    refused = api("post", "runs/import", file=zipped(folder))
    assert refused.json()["detail"].startswith("student.safetensors: damaged")
    assert not Run.objects.exists()
    assert not SavedTask.objects.exists()


def test_a_study_brings_its_own_task_and_refuses_another_skill(signed_in, task, monkeypatch):
    conditions = [
        Condition(labels={"table": str(own)}, overrides={"friction.table": own, "evaluation.controller": "teacher"})
        for own in ([0.2, 0.4], [0.8, 1.0])
    ]
    own_task = RearrangeTask(name="Generated shapes", goals="planar")
    study = Study("tables", "", "", "", {}, 1, lambda task: conditions, None, ("rearrange",), own_task)
    monkeypatch.setitem(STUDIES, "tables", study)
    assert signed_in.post("/studies", {"name": "tables", "task": task.pk}).context["error"].startswith("skill: ")
    for _ in range(2):
        signed_in.post("/studies", {"name": "tables"})
    assert [each.spec for each in SavedTask.objects.order_by("pk")] == [task.spec, own_task]
    assert [run.kind for run in Run.objects.all()] == ["teacher", "evaluation"] * 4


def test_a_clone_of_an_unguided_teacher_keeps_settings_that_are_a_guided_one_s_defaults(owner, moving):
    original = start_pipeline(moving, owner, Launch(preset="paper", until="teacher")).runs.get()
    [clone] = LaunchForm(moving, texts_of_clone(original, whole_pipeline=True)).plan.new_steps
    assert (clone.run.config, original.config["algorithm"]) == (original.config, "ppo")
