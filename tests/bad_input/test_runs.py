"""Launches that name the wrong run or hide a bad value, parents that are gone, and requests that are too large."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from pivotcore.specs.configs.trial import PandaTrialConfig
from pivotcore.specs.errors import InputError
from pivotcore.specs.panda_cell import BUILT_IN_CELLS
from webapp.console import cells, choices, sessions
from webapp.console.models import SavedCell
from webapp.runs.importing import import_folder
from webapp.runs.models import Pipeline, Run
from webapp.tools.services import start_tool


@pytest.fixture
def runs(result, owner):
    return {run.kind: run for run in import_folder(result, owner).runs.all()}


@pytest.mark.parametrize(
    ("overrides", "key"),
    [
        ({"demos.count": float("nan")}, "demos.count"),
        ({"object.mass_kg": float("inf"), "object": {}}, "object.mass_kg"),
        ({"name": "\ud800"}, "name"),
    ],
)
def test_an_override_that_nothing_could_take_is_refused_even_if_another_replaces_it(api, runs, overrides, key):
    response = api(
        "post", "pipelines", {"task": runs["demos"].task_id, "reuse": runs["demos"].pk, "overrides": overrides}
    )
    assert (response.status_code, response.json()["detail"].partition(":")[0]) == (422, key)
    assert Pipeline.objects.count() == 1


def test_a_pipeline_lists_no_override_of_a_run_that_it_reuses(api, runs):
    overrides = {"demos.count": 77, "evaluation.episodes": 5}
    body = {"task": runs["demos"].task_id, "reuse": runs["demos"].pk, "overrides": overrides}
    assert api("post", "pipelines", body).json()["overrides"] == {"evaluation.episodes": 5}


def test_a_pipeline_cannot_go_on_from_a_tool(api, runs, owner):
    envelope = start_tool(runs["teacher"], owner, "envelope", {})
    response = api("post", "pipelines", {"task": envelope.task_id, "reuse": envelope.pk})
    assert response.json()["detail"].startswith(f"reuse: {envelope} ")


def test_a_policy_stays_while_a_cell_has_it(api, runs, owner):
    cells.add_simulated_cells()
    cell, student = SavedCell.objects.get(name="sim"), runs["student"]
    sessions.request(cell, owner, choices.choose(cell, f"run-{student.pk}", ""))
    assert "disconnect" in api("delete", f"runs/{student.pk}?with_dependents=true").json()["detail"]
    assert (student.folder / "estimator.safetensors").exists()
    sessions.disconnect(cell, owner)
    assert api("delete", f"runs/{student.pk}?with_dependents=true").status_code == 204


def test_an_object_on_a_cell_has_a_name_that_postgresql_can_hold():
    with pytest.raises(InputError, match="object: "):
        PandaTrialConfig.parse({"object": "mug\0", "cell": BUILT_IN_CELLS["panda-sim"]})


@pytest.mark.parametrize("change", [{"episodes": "many"}, {"clean_count": 99}, {"causes": 3}, {"episodes": None}])
def test_a_summary_that_no_page_could_show_is_not_imported(result, owner, change):
    record = json.loads((path := result / "evaluation/run.json").read_text())
    path.write_text(json.dumps(record | {"summary": record["summary"] | change}))
    with pytest.raises(InputError, match=r"evaluation/run\.json: "):
        import_folder(result, owner)
    assert not Run.objects.exists()


def test_too_many_files_are_refused_with_the_limit(signed_in):
    response = signed_in.post("/shapes", {"files": [SimpleUploadedFile("a.stl", b"a") for _ in range(101)]})
    assert response.status_code == 400
    assert "at most 100 files" in response.text
