from collections import Counter
from datetime import timedelta

import pytest
from django.db.models import F

from pivotcore.specs.task import Task
from webapp.catalog.services import update_task
from webapp.launch.forms import LaunchForm, texts_of_clone
from webapp.runs import fleet, lifecycle
from webapp.runs.models import Run, Status, Sweep, Worker
from workers.cores import reserved_cores

REWARDS = {"teacher.reward": ["vanilla", "dynamics"]}


def kinds():
    return Counter(Run.objects.values_list("kind", flat=True))


def resubmitted(client, url, **changes):
    """Open a launch form, and send back what it shows."""
    form = client.get(url).context["form"]
    shown = {field.key: field.texts for stage in form.stages for field in stage.common + stage.others}
    return client.post(url.partition("?")[0], form.texts | shown | changes)


def test_a_sweep_does_identical_upstream_runs_once(api, task):
    body = {"task": task.pk, "seeds": [0, 1], "axes": REWARDS | {"evaluation.episodes": [10, 20]}}
    assert api("post", "estimates", body).json()["runs"] == 18
    assert not Run.objects.exists()
    pipelines = api("post", "sweeps", body).json()["pipelines"]
    assert kinds() == {"demos": 2, "teacher": 4, "student": 4, "evaluation": 8}
    for pipeline in pipelines:
        demos, teacher, student, evaluation = pipeline["runs"]
        assert teacher["config"]["reward"] == pipeline["overrides"]["teacher.reward"]
        assert {run["config"]["seed"] for run in pipeline["runs"]} == {pipeline["seed"]}
        assert teacher["inputs"] == {"demos": demos["id"]}
        assert evaluation["inputs"] == {"teacher": teacher["id"], "student": student["id"]}


def test_cancelling_one_pipeline_of_a_sweep_spares_what_the_others_share(api, task):
    first, second = api("post", "sweeps", {"task": task.pk, "axes": REWARDS}).json()["pipelines"]
    runs = api("post", f"pipelines/{first['id']}/cancel").json()["runs"]
    assert [run["status"] for run in runs] == ["queued", "cancelled", "cancelled", "cancelled"]
    assert api("get", f"pipelines/{second['id']}").json()["status"] == "queued"
    sweep = f"sweeps/{first['sweep']}"
    assert {each["status"] for each in api("post", f"{sweep}/cancel").json()["pipelines"]} == {"cancelled"}
    assert {each["status"] for each in api("post", f"{sweep}/resume").json()["pipelines"]} == {"queued"}


def test_cancelling_spares_a_shared_run_that_others_need_only_through_another(api, task):
    first, second = api("post", "sweeps", {"task": task.pk, "axes": {"student.epochs": [2, 4]}}).json()["pipelines"]
    api("post", f"pipelines/{first['id']}/cancel")
    assert {run["status"] for run in api("get", f"pipelines/{second['id']}").json()["runs"]} == {"queued"}


def test_a_student_keeps_its_teachers_task_and_an_evaluation_may_leave_it(api, task, pipeline):
    def launch(kind, length_m):
        reuse, overrides = pipeline.runs.get(kind=kind).pk, {"object.length_m": length_m}
        return api("post", "pipelines", {"task": task.pk, "reuse": reuse, "overrides": overrides})

    assert "has another object.length_m" in launch("teacher", 0.09).json()["detail"]
    assert "could start inside the box" in launch("student", 0.3).json()["detail"]
    assert launch("student", 0.09).status_code == 201


def test_a_clone_unsets_what_the_task_has_gained_since(signed_in, task, pipeline):
    update_task(task, Task.parse({"name": task.name, "friction": {"object": 0.9}}))
    texts = texts_of_clone(Run.objects.get(kind="demos"), whole_pipeline=True)
    assert LaunchForm(task, texts).plan.new_steps[0].run.task_values["friction"]["object"] is None


def test_a_sweep_over_an_unset_value_has_a_page(api, signed_in, task):
    body = {"task": task.pk, "axes": {"object.max_height_ratio": [None, 0.6]}}
    sweep = api("post", "sweeps", body).json()["pipelines"][0]["sweep"]
    assert "unset" in signed_in.get(f"/sweeps/{sweep}").text


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"axes": {f"a{number}": list(range(100)) for number in range(9)}}, "axes: a sweep holds at most 200"),
        ({"axes": {"teacher.reward": ["dynamics", "best"]}}, "teacher.reward: "),
        ({"axes": {"teacher.rewrd": [1]}}, "teacher.rewrd: unknown key"),
        ({"axes": REWARDS, "until": "demos"}, "teacher.reward: no teacher run"),
        ({"seeds": [1, 1]}, "seeds: a value is given twice"),
        ({"reuse": 10**30}, "reuse: "),
    ],
)
def test_a_bad_sweep_queues_nothing(api, task, body, named):
    assert api("post", "sweeps", {"task": task.pk, **body}).json()["detail"].startswith(named)
    assert not Run.objects.exists()
    assert not Sweep.objects.exists()


def test_a_launch_can_go_on_from_an_earlier_teacher(api, task, pipeline):
    teacher = pipeline.runs.get(kind="teacher")
    runs = api("post", "pipelines", {"task": task.pk, "reuse": teacher.pk, "seed": 5}).json()["runs"]
    assert kinds() == {"demos": 1, "teacher": 1, "student": 2, "evaluation": 2}
    assert (runs[2]["inputs"], runs[2]["config"]["seed"]) == ({"teacher": teacher.pk}, 5)
    assert Run.objects.get(pk=runs[2]["id"]).task_values == teacher.task_values != task.values


def test_the_form_sends_a_preset_a_switch_turned_off_and_a_sweep(signed_in, task):
    changes = {"teacher.linear_progress": "", "axis": "object.mass_kg", "values": "0.1, [0.2, 0.3]", "seeds": "3-4"}
    assert resubmitted(signed_in, f"/tasks/{task.pk}/launch?preset=smoke", **changes).status_code == 302
    teachers = Run.objects.filter(kind="teacher")
    assert [(run.config["seed"], run.task_values["object"]["mass_kg"]) for run in teachers] == [
        (seed, mass) for seed in (3, 4) for mass in (0.1, [0.2, 0.3])
    ]
    assert {(run.config["linear_progress"], run.config["quadratic_progress"]) for run in teachers} == {(False, True)}
    assert teachers[0].task_values["limits"]["steps"] == 30


def test_a_clone_differs_only_in_what_was_edited_even_if_the_task_was(signed_in, task, pipeline):
    original = pipeline.runs.get(kind="teacher")
    update_task(task, Task.parse({"name": "Heavier", "object": {"mass_kg": 1}}))
    resubmitted(signed_in, f"/tasks/{task.pk}/launch?clone={original.pk}", **{"teacher.discount": "0.5"})
    clone = Run.objects.last()
    assert Run.objects.count() == 5
    assert (clone.config, clone.task_values) == (original.config | {"discount": 0.5}, original.task_values)
    assert list(clone.inputs.all()) == list(original.inputs.all())


def test_an_estimate_is_a_guess_until_a_similar_run_has_finished(api, task):
    body = {"task": task.pk, "until": "demos", "overrides": {"demos.count": 300}}
    assert api("post", "estimates", body).json()["is_guess"]
    api("post", "runs", {"task": task.pk, "kind": "demos", "config": {"count": 100}})
    lifecycle.end(lifecycle.claim_next("test"), Status.FINISHED)
    Run.objects.update(started_at=F("ended_at") - timedelta(seconds=40))
    estimate = api("post", "estimates", body).json()
    assert (estimate["expected_s"], estimate["is_guess"]) == (120, False)


def test_pages_say_when_no_worker_serves_a_queue(signed_in, pipeline):
    def warned():
        urls = ("/queue", pipeline.get_absolute_url())
        return ["No worker serves the training queue" in signed_in.get(url).text for url in urls]

    fleet.report("box:1", "training", 2, 0.5)
    assert warned() == [False, False]
    Worker.objects.update(seen_at=F("seen_at") - timedelta(minutes=1))
    assert warned() == [True, True]


def test_a_second_worker_waits_for_cores_that_are_taken(owner):
    with reserved_cores() as first, reserved_cores() as second:
        assert (first, second) == (True, False)
    with reserved_cores() as later:
        assert later
