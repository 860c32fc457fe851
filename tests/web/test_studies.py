import csv

import pytest

from pivotcore.specs.task import Task
from pivotcore.stages.study_folder import StudyFolder
from pivotcore.studies.catalogue import STUDIES
from pivotcore.studies.study import StudySettings
from webapp.catalog.services import update_task
from webapp.launch.forms import LaunchForm, texts_of_clone
from webapp.runs import curves, lifecycle
from webapp.runs.models import Run, Status, Sweep


def work(most=1000):
    """Stand in for the workers: a teacher with the dynamics reward succeeds, and any other fails."""
    while most and (run := lifecycle.claim_next("test")):
        teacher = run if run.kind != "evaluation" else run.inputs.get(kind="teacher")
        share = float(teacher.config.get("reward") == "dynamics")
        points = [(1000, 1, 0), (2000, 2, share)]
        curves.append_points(run.pk, {"success": points, "clean_success": points})
        figures = {"episodes": run.config.get("episodes"), "success": share, "clean_success": share, "causes": {}}
        summary = figures | {"steps": 2000, "steps_to_90": None, "plant": "arm", "peak_force_p95_n": 9.0}
        lifecycle.end(run, Status.FINISHED, summary=summary)
        most -= 1


@pytest.fixture
def start(signed_in, task):
    return lambda name, **fields: signed_in.post("/studies", {"task": task.pk, "name": name, **fields})


def test_the_browser_queues_the_runs_that_the_command_line_would_do(start, task, tmp_path):
    start("size-error", preset="smoke", seeds="2", overrides="evaluation.episodes=7")
    settings = StudySettings(preset="smoke", seeds=2, overrides={"evaluation.episodes": 7})
    local = StudyFolder(STUDIES["size-error"], task.values, settings, tmp_path / "out").runs
    assert [
        (run.kind, run.task_values, run.config, [source.kind for source in run.inputs.all()])
        for run in Run.objects.all()
    ] == [(run.kind, run.task_values, run.config, list(run.inputs)) for run in local]


def test_a_study_that_was_cancelled_halfway_resumes_and_fills_its_report(start, signed_in, api):
    url = start("mass-error")["Location"]
    work(most=14)  # the first seed
    signed_in.post(f"{url}/cancel")
    page = signed_in.get(url).text
    assert "1 of 3 seeds finished" in page
    assert "Holds" not in page
    assert signed_in.post(f"{url}/resume")["Location"] == url
    work()
    assert set(Run.objects.values_list("attempt", flat=True)) == {1}
    found = api("get", url[1:]).json()
    assert found["is_finished"]
    unsettled = "Not within this budget"  # as kinematics fails even when it is told the truth
    verdicts = [claim["finding"]["verdict"] for claim in found["claims"]]
    assert verdicts == [unsettled, "Holds", unsettled, unsettled, "Holds"]
    rows = list(csv.DictReader(signed_in.get(f"{url}/results.csv").content.decode("utf-8-sig").splitlines()))
    assert [(row["condition"], row["paper"], row["episodes"], row["clean_success"]) for row in rows[:2]] == [
        ("50 g, kinematics", "2 of 5", "60", "0.0"),
        ("50 g, dynamics", "5 of 5", "60", "1.0"),
    ]


def test_a_report_has_its_curves_and_keeps_the_tasks_name_as_text(start, signed_in, task, as_role):
    update_task(task, Task(name="<b>Tea</b>"))
    url = start("rewards", seeds="2")["Location"]
    update_task(task, Task(name="Renamed"))
    work()
    viewer = as_role("viewer")[0]
    for page in (viewer.get(url), viewer.get(f"{url}/report.html")):
        assert page.text.count('<figure class="card drawing">') == 8
        assert "&lt;b&gt;Tea" in page.text
        assert "<b>" not in page.text
    assert "href=" not in page.text
    assert "finished</span>" in viewer.get("/studies").text
    assert "teacher.reward" in viewer.get(url.replace("studies", "sweeps")).text


def test_deleting_a_run_leaves_its_condition_unfinished(start, api):
    url = start("mass-error", seeds="1")["Location"]
    work()
    api("delete", f"runs/{Run.objects.filter(kind='evaluation').first().pk}")
    assert [row["seeds"] for row in api("get", url[1:]).json()["results"]] == [0] + [1] * 8


def test_an_evaluation_that_needs_no_student_can_be_cloned(start, task):
    start("mass-error", seeds="1")
    original = Run.objects.filter(kind="evaluation").first()
    [clone] = LaunchForm(task, texts_of_clone(original, whole_pipeline=False)).plan.new_steps
    assert (clone.run.config, clone.run.task_values) == (original.config, original.task_values)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"name": "best"}, "name: "),
        ({"seeds": "many"}, "seeds: "),
        ({"task": "99"}, "task: "),
        ({"overrides": "skill=pivot-free"}, "skill: the rewards study sets this itself"),
    ],
)
def test_a_bad_form_keeps_what_was_typed_and_queues_nothing(start, fields, named):
    page = start(**{"name": "rewards", "seed": "41"} | fields)
    assert page.status_code == 422
    assert page.context["error"].startswith(named)
    assert 'value="41"' in page.text
    assert not Sweep.objects.exists()


def test_the_form_estimates_each_study_or_says_why_not(signed_in, task):
    page = signed_in.get("/studies?overrides=teacher.reward%3Dvanilla", headers={"HX-Request": "true"}).text
    assert "12 conditions, 12 runs" in page
    assert "the mass-error study sets this itself" in page
    assert not Run.objects.exists()


def test_the_api_starts_a_study(api, task):
    assert api("post", "studies", {"task": task.pk, "name": "estimator", "seeds": 0}).status_code == 422
    started = api("post", "studies", {"task": task.pk, "name": "estimator"}).json()
    assert Run.objects.filter(kind="student").count() == 4
    assert {each["status"] for each in api("post", f"sweeps/{started['id']}/cancel").json()["pipelines"]} == {
        "cancelled"
    }
