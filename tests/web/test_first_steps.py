"""The README's walk, from typing a box to comparing rewards, at the places where a newcomer can go wrong."""

import re

import numpy as np
import pytest

from pivotcore.specs.task import Box
from webapp.catalog.models import SavedTask
from webapp.catalog.views import NEW_TASK
from webapp.compare.comparison import CompareQuery, Comparison
from webapp.launch.plan import Launch
from webapp.launch.services import start_pipeline
from webapp.runs import lifecycle
from webapp.runs.curves import append_points
from webapp.runs.models import Status
from webapp.runs.storage import POLICY_FILES

from .test_pages import RESULT, as_posted, finish_all


def type_a_box(client, **texts):
    """Into the first input of each field. The second keeps what the page put there."""
    posted = as_posted(NEW_TASK)
    for name, text in texts.items():
        posted[f"object.{name}"][0] = text
    return client.post("/tasks/new", posted)


def test_a_box_is_saved_as_it_was_measured(signed_in):
    type_a_box(signed_in, length_m="175 mm", height_m="0.038", width_m="8.9CM", mass_kg="514g")
    assert SavedTask.objects.get().spec.object == Box(length_m=0.175, height_m=0.038, width_m=0.089, mass_kg=0.514)


@pytest.mark.parametrize("text", ["175 g", "17,5 cm", "1.7.5 cm", "mm", "175"])
def test_a_length_in_doubt_is_refused(signed_in, text):
    response = type_a_box(signed_in, length_m=text)
    assert (response.status_code, "object.length_m: " in response.text) == (422, True)


def test_run_trials_leads_to_that_policy_and_not_the_newest(signed_in, pipeline, task, owner):
    start_pipeline(task, owner, Launch(preset="smoke", seeds=[1]))
    finish_all()
    student = pipeline.runs.get(kind="student")
    student.folder.mkdir(parents=True, exist_ok=True)
    (student.folder / POLICY_FILES[0]).touch()
    cells = re.search(r'href="([^"]*)">Run trials', signed_in.get(pipeline.get_absolute_url()).text)[1]
    links = {name: url for url, name in re.findall(r'id="cell-\d+" href="([^"]*)">([\w-]+)', signed_in.get(cells).text)}
    assert re.findall(r'value="([^"]*)" selected', signed_in.get(links["melfa-emulator"]).text) == [f"run-{student.pk}"]


def test_a_pipeline_that_stops_after_its_teacher_lists_the_teachers_result(signed_in, task, owner):
    start_pipeline(task, owner, Launch(preset="smoke", until="teacher"))
    lifecycle.end(lifecycle.claim_next("test"), Status.FINISHED, summary={})
    lifecycle.end(lifecycle.claim_next("test"), Status.FINISHED, summary=RESULT)
    assert re.search(r"41 of 50.*in training.*12\.3 N", signed_in.get("/pipelines").text, re.S)


def test_runs_that_lack_the_grouping_key_are_named_by_their_kind(pipeline):
    groups = Comparison(CompareQuery(group=["teacher.reward"])).groups
    assert [group.name for group in groups[:2]] == ["demos", "teacher: teacher.reward=dynamics"]


def test_a_result_from_training_says_whose_it_is(signed_in, pipeline):
    in_training = {key: value for key, value in RESULT.items() if key not in ("plant", "controller")}
    lifecycle.end(lifecycle.claim_next("test"), Status.FINISHED, summary={})
    for words in (r"Teacher\s*<small>is given.*--controller teacher", r"Student\s*<small>sees only"):
        lifecycle.end(lifecycle.claim_next("test"), Status.FINISHED, summary=in_training)
        page = signed_in.get(pipeline.get_absolute_url()).text
        assert re.search(f"Simulated, in training.*{words}", page, re.S)


def test_a_plots_csv_says_which_group_each_point_is_in(signed_in, pipeline):
    teacher = pipeline.runs.get(kind="teacher")
    append_points(teacher.pk, {"clean_success": np.array([[500, 2, 0.5]], float)})
    response = signed_in.get("/api/compare/curves.csv?kind=teacher&group=teacher.reward&key=clean_success")
    rows = ["run,step,seconds,clean_success,teacher.reward", f"{teacher.pk},500,2.0,0.5,dynamics"]
    assert response.content.decode("utf-8-sig").split() == rows
    assert "clean_success.csv" in response["Content-Disposition"]
