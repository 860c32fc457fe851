import pytest

from webapp.runs.models import Run


def test_a_task_goes_in_as_its_file_and_a_run_keeps_its_own_copy(api):
    created = api("post", "tasks", {"name": "Pudding", "object": {"length_m": 0.11, "mass_kg": [0.15, 0.22]}})
    assert created.status_code == 201
    task = created.json()
    run = api("post", "runs", {"task": task["id"], "kind": "demos", "config": {"count": 100}}).json()
    assert (run["status"], run["task"], run["config"]["count"]) == ("queued", task["id"], 100)

    assert api("put", f"tasks/{task['id']}", {"name": "Renamed"}).json()["name"] == "Renamed"
    assert [task["name"] for task in api("get", "tasks").json()] == ["Renamed"]
    kept = api("get", f"runs/{run['id']}").json()["task_values"]
    assert (kept["name"], kept["object"]["mass_kg"]) == ("Pudding", [0.15, 0.22])

    assert api("post", f"runs/{run['id']}/cancel").json()["status"] == "cancelled"
    assert [run["id"] for run in api("get", "runs?status=cancelled").json()] == [run["id"]]
    assert api("get", "runs?status=queued").json() == []


def test_a_pipeline_takes_a_preset_a_seed_and_overrides(api, task):
    body = {"task": task.pk, "preset": "smoke", "seed": 7, "overrides": {"demos.count": 3, "object.mass_kg": 0.3}}
    pipeline = api("post", "pipelines", body).json()
    demos, teacher, *_ = pipeline["runs"]
    assert (demos["config"]["count"], demos["config"]["seed"]) == (3, 7)
    assert teacher["inputs"] == {"demos": demos["id"]}
    assert teacher["task_values"]["object"]["mass_kg"] == 0.3
    assert api("post", f"pipelines/{pipeline['id']}/cancel").json()["status"] == "cancelled"


def test_an_evaluation_pairs_the_newest_student_with_its_own_teacher(api, task, pipeline):
    api("post", "runs", {"task": task.pk, "kind": "teacher"})
    inputs = api("post", "runs", {"task": task.pk, "kind": "evaluation"}).json()["inputs"]
    assert inputs == {kind: pipeline.runs.get(kind=kind).pk for kind in ("teacher", "student")}


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("tasks", {"name": "a", "object": {"length_m": -1}}, "object.length_m"),
        ("tasks", {"name": "a", "object": {"mass_kg": [2, 1]}}, "object.mass_kg"),
        ("tasks", {"name": "a", "object": {"mass_kg": float("nan")}}, "object.mass_kg"),
        ("tasks", {"name": "a", "object": {"colour": "red"}}, "object.colour"),
        ("tasks", {}, "name"),
        ("tasks", [1], "body"),
        ("runs", {"kind": "demos", "task": 10**30}, "task"),
        ("runs", {"kind": "dance"}, "kind"),
        ("runs", {"kind": "demos", "confg": {}}, "confg"),
        ("runs", {"kind": "demos", "config": {"count": 0}}, "config.count"),
        ("runs", {"kind": "teacher"}, "inputs.demos"),
        ("runs", {"kind": "teacher", "inputs": {"demos": 10**30}}, "inputs.demos"),
        ("runs", {"kind": "demos", "inputs": {"teacher": 1}}, "inputs.teacher"),
        ("pipelines", {"preset": "fastest"}, "preset"),
        ("pipelines", {"seed": -1}, "seed"),
        ("pipelines", {"overrides": {"evaluation.episodes": 0}}, "evaluation.episodes"),
    ],
)
def test_bad_input_is_refused_by_name_before_anything_starts(api, task, path, body, field):
    response = api("post", path, body if path == "tasks" else {"task": task.pk, **body})
    assert response.status_code == 422
    assert response.json()["detail"].startswith(f"{field}: ")
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    ("path", "status"),
    [("runs/999", 404), ("runs/{run}/episodes/0", 404), ("runs?limit=0", 422), (f"runs?task={10**30}", 422)],
)
def test_what_is_not_there_is_a_client_error(api, pipeline, path, status):
    assert api("get", path.format(run=pipeline.runs.first().pk)).status_code == status


def test_the_schema_describes_the_task_file(api):
    schema = api("get", "openapi.json").json()
    assert {"/api/tasks", "/api/runs", "/api/runs/{run_id}/cancel"} <= schema["paths"].keys()
    assert "mass_kg" in schema["components"]["schemas"]["Box"]["properties"]
