"""Starting a gap, a fit or an envelope, and what becomes of their results."""

import pytest

from webapp.catalog.models import SavedTask
from webapp.console.choices import choose
from webapp.runs.models import Run, Status
from webapp.runs.services import add_run

from .test_pages import finished_trial, real, session  # noqa: F401


@pytest.fixture
def series(session):  # noqa: F811
    return [finished_trial(session) for _ in range(4)]


def test_a_fit_takes_the_trials_that_count(series, signed_in, as_role):
    start = f"/runs/{series[0].pk}/tools/fit"
    assert as_role("viewer")[0].post(start).status_code == 403
    assert signed_in.post(start).status_code == 302
    assert list(Run.objects.get(kind="fit").inputs.all()) == series
    signed_in.post(f"/runs/{series[1].pk}/confirm", {"verdict": "void"})
    assert "this series has 3" in signed_in.post(start).text
    assert signed_in.get(f"/runs/{series[0].pk}/tools/envelope").status_code == 404


def test_a_fit_offers_a_task(series, signed_in, task):
    signed_in.post(f"/runs/{series[0].pk}/tools/fit")
    fit = Run.objects.get(kind="fit")
    assert signed_in.post(f"/runs/{fit.pk}/task").status_code == 422
    fit.summary = {"estimates": [{"key": "object.mass_kg", "range": [0.2, 0.3]}]}
    fit.save()
    signed_in.post(f"/runs/{fit.pk}/task")
    assert SavedTask.objects.get(values__name="Tea box, fitted").spec.object.mass_kg == (0.2, 0.3)


def test_the_console_gets_the_newest_finished_envelope_of_its_policy(real, task, as_role):  # noqa: F811
    teacher = add_run(Run(task=task, kind="teacher", task_values=task.values, config={"seed": 0}), [])
    _, api = as_role("researcher")
    assert api("post", f"runs/{teacher.pk}/tools/envelope").status_code == 422
    Run.objects.update(status=Status.FINISHED)
    assert api("post", f"runs/{teacher.pk}/tools/envelope", {"config": {"controller": "student"}}).status_code == 422
    ids = [api("post", f"runs/{teacher.pk}/tools/envelope").json()["id"] for _ in range(3)]
    Run.objects.filter(pk__in=ids[:2]).update(status=Status.FINISHED, summary={"controller": "teacher"})
    assert [run.pk for run in choose(real, f"run-{teacher.pk}", "").inputs] == [teacher.pk, ids[1]]
