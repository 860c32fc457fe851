import tomllib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from pivotcore.specs.kinds import KINDS, Kind
from pivotcore.specs.pipeline import read_task_file
from pivotcore.specs.task import Task
from pivotcore.studies.study import PAPER_BOX
from webapp.catalog.models import SavedTask
from webapp.catalog.services import create_task, save_object
from webapp.catalog.views import NEW_OBJECT
from webapp.launch import services
from webapp.launch.plan import Launch
from webapp.runs import lifecycle
from webapp.runs.models import Run, Status
from webapp.runs.services import Annotation, annotate
from webapp.spec_form import SpecForm

RESULT = {
    "plant": "arm",
    "controller": "student",
    "episodes": 50,
    "success": 0.9,
    "clean_success": 0.82,
    "clean_count": 41,
    "clean_success_interval": [0.692, 0.902],
    "peak_force_p95_n": 12.34,
    "causes": {"the box fell back": 9},
}
SUMMARIES = {
    "demos": {"requested": 500, "feasible": 488, "reasons": {"the table is too slippery": 12}},
    "teacher": {"steps": 60_000, "seconds_to_90": None, "clean_success": 0.85, "peak_force_p95_n": 9.0},
    "student": {"errors": {"y_m": {"error": 0.0021, "guessing_mean": 0.035}}},
    "evaluation": {**RESULT, "teacher": {**RESULT, "controller": "teacher", "clean_count": 47}},
}


def as_posted(spec, **changes):
    return {field.key: field.texts for field in SpecForm(spec).fields} | changes


def finish_all():
    while run := lifecycle.claim_next("test"):
        lifecycle.end(run, Status.FINISHED, summary=SUMMARIES.get(run.kind, {"grasps": 1234}))


def upload(client, content):
    return client.post("/tasks/upload", {"file": SimpleUploadedFile("box.toml", content)})


def test_the_example_is_the_papers_box(pytestconfig):
    assert Task.parse(read_task_file(pytestconfig.rootpath / "examples" / "paper-box.toml")) == PAPER_BOX


def test_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_the_form_and_the_file_give_back_the_same_task(signed_in):
    values = {"object": {"mass_kg": 0.187}, "friction": {"object": [0.1, 0.2]}, "limits": {"steps": 50}}
    spec = Task.parse({"name": 'A "quoted" böx 📦', "skill": "pivot-free", "randomise": False, **values})
    page = signed_in.post("/tasks/new", as_posted(spec))["Location"]
    downloaded = signed_in.get(f"{page}/download").content
    assert Task.parse(tomllib.loads(downloaded.decode())) == spec
    upload(signed_in, downloaded)
    assert [task.spec for task in SavedTask.objects.all()] == [spec, spec]


def test_every_number_in_the_form_has_a_unit():
    numbers = [field for field in SpecForm(PAPER_BOX).fields if field.widget in ("number", "span", "point")]
    assert numbers
    assert [field.key for field in numbers if not field.unit] == []


@pytest.mark.parametrize(
    ("key", "texts", "named"),
    [
        ("object.length_m", ["-0.1", ""], "object.length_m: must lie between"),
        ("object.mass_kg", ["0.4", "0.1"], "object.mass_kg: the range [0.4, 0.1] is reversed"),
        ("object.mass_kg", ["heavy", ""], "object.mass_kg: expected a number"),
        ("limits.steps", ["nan"], "limits.steps: "),
        ("camera.position_m", ["0.7", "", "0.2"], "camera.position_m: "),
        ("camera.position_m", ["0.01", "0", "0"], "camera: position_m must be"),
        ("name", [" "], "name: "),
    ],
)
def test_a_mistake_is_named_in_place_and_nothing_is_saved(signed_in, key, texts, named):
    response = signed_in.post("/tasks/new", as_posted(PAPER_BOX, **{key: texts}))
    assert response.status_code == 422
    assert named in response.text
    assert not SavedTask.objects.exists()


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b'name = "a"\n[object]\nlenght_m = 0.1', "object.lenght_m: unknown key"),
        (b"name = ", "box.toml: not valid TOML"),
        (b"\xff\xfe", "box.toml: not UTF-8"),
        (b"#" * 200_000, "box.toml: a task file holds at most"),
    ],
    ids=["unknown key", "not TOML", "not UTF-8", "too large"],
)
def test_a_bad_file_is_refused_by_name(signed_in, content, named):
    assert named in upload(signed_in, content).text
    assert not SavedTask.objects.exists()


def test_editing_a_task_leaves_its_runs_alone(signed_in, task, pipeline):
    signed_in.post(f"/tasks/{task.pk}/edit", as_posted(task.spec, **{"object.mass_kg": ["1", ""]}))
    assert SavedTask.objects.get().spec.object.mass_kg == 1
    assert [run.task_values["object"]["mass_kg"] for run in pipeline.runs.all()] == [[0.04, 0.4]] * 4


@pytest.mark.parametrize(
    ("overrides", "named"), [("demos.cuont=3", "demos.cuont: unknown key"), ("x", "x: expected KEY=VALUE")]
)
def test_train_refuses_a_bad_override_before_anything_starts(signed_in, task, overrides, named):
    response = signed_in.post(f"/tasks/{task.pk}/launch", {"preset": "smoke", "overrides": overrides})
    assert response.status_code == 422
    assert named in response.text
    assert not Run.objects.exists()


def test_the_result_page_gives_each_figure_with_its_context(signed_in, pipeline):
    finish_all()
    page = signed_in.get(pipeline.get_absolute_url()).text
    for text in ("Simulated", "82%", "41 of 50", "47 of 50", "69% to 90%", "12.3 N", "The box fell back"):
        assert text in page
    for text in ("2.1 mm", "35 mm", "The table is too slippery", "not reached"):
        assert text in page


def test_a_new_kind_of_run_needs_no_view(signed_in, task, owner, monkeypatch):
    monkeypatch.setitem(KINDS, "grasping", Kind("grasping", "Picks things up", KINDS["demos"].config))
    run = services.start_run(task, owner, "grasping", {}, {})
    finish_all()
    assert "1,234" in signed_in.get(run.get_absolute_url()).text


def test_users_text_stays_text(signed_in, owner):
    task = create_task(Task(name='<b id="x">bold</b>'), owner)
    pipeline = services.start_pipeline(task, owner, Launch(preset="smoke", overrides={"name": task.name}))
    run = lifecycle.claim_next("test")
    run.folder.mkdir(parents=True)
    run.log_path.write_text(task.name)
    lifecycle.end(run, Status.FAILED, reason=task.name)
    annotate(run, Annotation(notes=task.name, tags=[task.name]))
    save_object(NEW_OBJECT.model_copy(update={"name": task.name}))
    sweep = services.start_sweep(task, owner, Launch(until="demos", axes={"name": [task.name, "b"]}))
    details = [item.get_absolute_url() for item in (task, pipeline, run, sweep)]
    details += ["/objects", "/queue", "/compare", "/compare?all&group=name", f"/tasks/{task.pk}/launch"]
    for url in ["/", "/runs", "/pipelines", f"/tasks/{task.pk}/edit", *details]:
        page = signed_in.get(url).text
        assert "&lt;b id=" in page
        assert "<b id=" not in page
    assert signed_in.get(f"/runs/{run.pk}/log")["Content-Type"].startswith("text/plain")


@pytest.mark.parametrize("url", ["/runs", "/pipelines", "/api/runs"])
def test_a_list_takes_a_fixed_number_of_queries(signed_in, task, owner, django_assert_max_num_queries, url):
    for seed in range(10):
        services.start_pipeline(task, owner, Launch(preset="smoke", seeds=[seed]))
    with django_assert_max_num_queries(6):
        assert signed_in.get(url).status_code == 200
