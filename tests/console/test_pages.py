"""Who may do what with a cell, and what becomes of requests and trials when no worker is there."""

import io
from datetime import timedelta

import pytest
import tomli_w
from django.db.models import F

from pivotcore.specs.cell import Cell
from pivotcore.specs.stored import RunRecord
from tests.hardware.parts import cell_values
from tests.hardware.test_cells import REAL
from webapp.console import cells, sessions, trials
from webapp.console.models import SavedCell, Session
from webapp.runs import selectors
from webapp.runs.models import Status


@pytest.fixture
def real(owner):
    return cells.save_cell(Cell.parse(cell_values({"name": "bench", "robot": REAL})), owner)


@pytest.fixture
def session(real, task, signed_in):
    assert signed_in.post(f"/cells/{real.pk}/connect", {"controller": f"mpc-{task.pk}"}).status_code == 302
    return Session.objects.get()


def upload(client, content):
    return client.post("/cells/upload", {"file": io.BytesIO(content)})


def test_a_cell_goes_out_and_in_as_toml(real, signed_in):
    text = signed_in.get(f"/cells/{real.pk}/download").content
    assert b"already" in upload(signed_in, text).content
    assert upload(signed_in, text.replace(b'"bench"', b'"other"')).status_code == 302
    assert SavedCell.objects.get(name="other").values == real.values | {"name": "other"}
    assert real.queue == "cell-bench"


def test_only_an_operator_sets_up_or_drives_a_real_cell(real, task, as_role):
    choice = {"controller": f"mpc-{task.pk}"}
    simulated = cells.save_cell(Cell.parse(cell_values()), type(task.created_by).objects.get())
    (viewer, _), (researcher, _) = as_role("viewer"), as_role("researcher")
    assert upload(researcher, tomli_w.dumps(cell_values({"name": "mine"})).encode()).status_code == 403
    assert researcher.post(f"/cells/{real.pk}/connect", choice).status_code == 403
    assert viewer.post(f"/cells/{simulated.pk}/connect", choice).status_code == 403
    assert researcher.post(f"/cells/{simulated.pk}/connect", choice).status_code == 302
    assert b"Esc or Space" in viewer.get(f"/cells/{simulated.pk}").content
    assert b"No worker heard this Stop" in viewer.post(f"/cells/{simulated.pk}/stop").content


@pytest.mark.parametrize("choice", [{}, {"controller": "mpc-²"}, {"controller": "mpc-1", "object": "x"}])
def test_a_bad_choice_is_refused(real, signed_in, choice):
    assert signed_in.post(f"/cells/{real.pk}/connect", choice).status_code == 422


def test_a_cell_in_use_takes_no_second_operator_and_no_change(session, as_role, owner, signed_in):
    second, _ = as_role("operator")
    assert (
        b"in use" in second.post(f"/cells/{session.cell_id}/connect", {"controller": f"mpc-{session.task_id}"}).content
    )
    assert as_role("researcher")[0].post(f"/cells/{session.cell_id}/disconnect").status_code == 403
    with pytest.raises(ValueError, match="in use"):
        cells.save_cell(session.cell.spec, owner, session.cell)


def test_a_request_is_claimed_once(session):
    assert [bool(sessions.claim(session.pk, worker)) for worker in "ab"] == [True, False]


def test_a_request_that_waited_expires(session, signed_in):
    Session.objects.update(seen_at=F("seen_at") - timedelta(seconds=13))
    assert sessions.claim(session.pk, "late") is None
    page = signed_in.get(f"/cells/{session.cell_id}").content.decode()
    assert "has expired" in page
    assert "pivotlab up --cell bench" in page


def test_an_operator_who_loses_the_role_loses_the_cell(session, owner):
    claimed = sessions.claim(session.pk, "a")
    assert sessions.beat(claimed)
    type(owner).objects.update(role="researcher")
    assert not sessions.beat(claimed)


def test_a_failed_trial_is_never_queued(session, signed_in):
    run = trials.begin(session, 0)
    sessions.end(session, "Gone")
    signed_in.post(f"/runs/{run.pk}/resume")
    run.refresh_from_db()
    assert (run.status, run.reason, selectors.ready_runs().count()) == (Status.FAILED, "Gone", 0)


def finished_trial(session, is_clean=True, **more):
    run = trials.begin(session, 0)
    counts = {"episodes": 1, "clean_count": int(is_clean), "clean_success": float(is_clean), "success": float(is_clean)}
    summary = {"outcome": "success" if is_clean else "failure", "judged_by": "tag", "steps": 50, **counts, **more}
    record = RunRecord(kind="trial", task=session.setup["task"], config={}, versions={}, summary=summary)
    record.write(run.folder / "run.json")
    trials.end(run, Status.FINISHED, "")
    return run


@pytest.mark.parametrize("measured", [{"stop": "force"}, {"cause": "over the force limit"}])
def test_an_operator_cannot_overrule_a_stop_or_the_force_sensor(session, signed_in, measured):
    run = finished_trial(session, False, **measured)
    assert signed_in.post(f"/runs/{run.pk}/confirm", {"verdict": "success"}).status_code == 422
    assert trials.series_of(session).clean_count == 0


def test_each_trial_is_evidence_of_its_own(session, signed_in):
    for name, clean_count in {"tea": 10, "rice": 2}.items():
        session.setup["config"]["object"] = name
        for number in range(10):
            finished_trial(session, number < clean_count)
    found = signed_in.get("/api/compare?kind=trial&group=trial.object").json()
    assert [(group["seeds"], group["iqm"]) for group in found["groups"]] == [(10, 1), (10, 0.2)]
    assert found["verdicts"][0]["better"] == "trial.object=tea"


def test_a_students_own_estimate_counts_only_once_the_operator_confirms_it(session, signed_in, as_role):
    run = finished_trial(session, judged_by="estimate")
    assert trials.series_of(session).count == 0
    assert as_role("researcher")[0].post(f"/runs/{run.pk}/confirm", {"verdict": "success"}).status_code == 403
    assert signed_in.post(f"/runs/{run.pk}/confirm", {"verdict": "maybe"}).status_code == 422
    for verdict, counts in {"success": (1, 1), "failure": (0, 1), "void": (0, 0)}.items():
        signed_in.post(f"/runs/{run.pk}/confirm", {"verdict": verdict, "note": verdict})
        series = trials.series_of(session)
        assert (series.clean_count, series.count) == counts
        for key in ("result.clean_success", "result.success"):
            assert [fact.number for fact in run.facts.filter(key=key)] == [counts[0]] * counts[1]
    run.refresh_from_db()
    assert (run.notes, run.summary["outcome"]) == ("success\nfailure\nvoid", "success")
