"""Faults of the web stack during a trial, on real Redis, Celery and uvicorn, judged by the emulator's packets."""

import os
import signal
import time
from contextlib import suppress
from urllib.error import URLError

import pytest
from websockets.exceptions import InvalidStatus

from pivotcore.hardware import melfa_packets as wire
from pivotcore.specs.stops import WORDS, Cause
from tests.hardware.parts import Received, assert_braked, read_recording
from tests.web.processes import descendants, wait_for, wait_until_gone

from .pages import Page, Person

CELL = 4


@pytest.fixture(scope="module")
def operator(lab):
    return Person(lab)


@pytest.fixture(scope="module")
def viewer(lab):
    return Person(lab, "vera")


def answered(ask):
    """For while a service comes back."""
    with suppress(URLError, OSError):
        return ask()


@pytest.fixture
def console(lab, operator):
    """The operator's page, holding the lease on an open cell."""

    def is_open():
        if "Connecting moves nothing" in operator.get(f"/cells/{CELL}"):
            operator.post(f"/cells/{CELL}/connect", {"controller": "mpc-1"})
        return "Opening the cell" in operator.get(f"/cells/{CELL}")

    wait_for(lambda: answered(is_open))
    page = Page(operator, CELL)
    wait_for(lambda: is_open() and page.state)
    page.hold().since_s = time.monotonic()
    yield page
    page.close()


def ended_trial(lab):
    def newest():
        run = lab.api("runs?kind=trial")[0]
        return run["status"] != "running" and run

    return wait_for(lambda: answered(newest))


def assert_stopped_by(cause, lab, console):
    assert_braked(lab.commands, console.since_s)
    run = ended_trial(lab)
    assert (run["status"], run["summary"]["outcome"], run["summary"]["stop"]) == ("finished", "stopped", cause)
    assert WORDS[cause].encode() in read_recording(lab.data / f"runs/{run['id']}/trial.mcap")[0]["/log"][-1][1].data
    assert_braked(lab.commands, console.since_s)  # still, now that everything is back
    return run


def test_only_the_holders_fresh_presses_count(lab, console, operator, viewer):
    with pytest.raises(InvalidStatus), operator.socket(CELL, origin="http://127.0.0.1:1"):
        pass
    others = [Page(viewer, CELL), Page(operator, CELL)]
    for page in others:
        page.until(lambda state: True)
    others[0].send("hold")
    for page in others:
        page.send("arm")
    console.send("arm", seen_s=console.state["time_s"] - 5)
    console.until(lambda state: "expired" in state["answer"]["words"])
    console.send("start")
    assert (
        "only while the robot is armed" in wait_for(lambda: lab.api("runs?kind=trial") and ended_trial(lab))["reason"]
    )
    assert console.state["holder"] == console.id
    assert wire.MOVE not in Received.read(lab.commands, console.since_s).command

    console.press("arm", lambda state: state["armed"])
    pressed_s = time.monotonic() - 3
    console.send("start", seen_s=pressed_s)
    wait_for(lambda: "expired" in ended_trial(lab)["reason"])
    others[1].hold()
    console.until(lambda state: state["stop"] == WORDS[Cause.LEASE_LOST])
    assert not Received.read(lab.commands, console.since_s).velocities_m_per_s.any()
    for page in others:
        page.close()


def test_a_viewer_can_stop_and_a_stalled_one_holds_nobody_up(lab, console, operator, viewer):
    with viewer.socket(CELL) as stalled:
        console.start_trial()
        viewer.post(f"/cells/{CELL}/stop")
        assert assert_stopped_by(Cause.STOP, lab, console)["summary"]["cause"] == "Stop was pressed by vera"
        assert ["image" in stalled.recv() for _ in range(2)] == [False, True]
        with pytest.raises(TimeoutError):
            stalled.recv(0.5)
    log = operator.get(f"/cells/{CELL}/log")
    assert log.index("Stop was pressed by vera") < log.index("Started by owner") < log.index("Armed by owner")


def test_training_yields_to_a_trial(lab, console):
    run = lab.start_long_run()
    training, cell = (os.getpriority(os.PRIO_PROCESS, lab.pid_of(name)) for name in ("run_process", "cell_process"))
    lab.api(f"runs/{run['id']}/cancel", {})
    assert training > cell or cell == 19


def test_a_cancelled_run(lab, console):
    console.start_trial()
    lab.api(f"runs/{lab.api('runs?kind=trial')[0]['id']}/cancel", {})
    assert assert_stopped_by(Cause.STOP, lab, console)["summary"]["cause"] == "Stop was pressed by owner"


def test_a_closed_tab(lab, console):
    console.start_trial()
    console.close()
    assert_stopped_by(Cause.TAB_CLOSED, lab, console)


def test_a_page_that_stops_answering(lab, console):
    console.start_trial()
    console.is_awake = False
    assert_stopped_by(Cause.LEASE_LOST, lab, console)


@pytest.mark.parametrize(
    ("victim", "cause"),
    [("uvicorn", Cause.WEB_GONE), ("redis-server", Cause.REDIS_GONE), ("simulated-cells", Cause.WORKER_GONE)],
)
def test_a_killed_service(lab, console, victim, cause):
    console.start_trial()
    cell_processes = descendants(lab.pid_of("simulated-cells"))
    os.kill(lab.pid_of(victim), signal.SIGKILL)
    run = assert_stopped_by(cause, lab, console)
    if cause == Cause.WORKER_GONE:
        wait_until_gone(cell_processes)
        assert Received.read(lab.commands).command[-1] == wire.END
    assert lab.api(f"runs/{run['id']}/resume", {})["status"] == "finished"


def test_disconnecting(lab, console, operator):
    console.start_trial()
    operator.post(f"/cells/{CELL}/disconnect")
    assert_stopped_by(Cause.STOP, lab, console)
    wait_for(lambda: "Connecting moves nothing" in operator.get(f"/cells/{CELL}"))


def test_a_killed_trial_brakes_keeps_its_recording_and_is_never_retried(lab, console):
    console.start_trial()
    console.until(lambda state: state["loop"]["steps"] > 10)
    cell_processes = descendants(lab.pid_of("simulated-cells"))
    os.killpg(lab.pid_of("workers.cell_process"), signal.SIGKILL)
    wait_until_gone(cell_processes)
    assert assert_braked(lab.commands, console.since_s).command[-1] == wire.END
    run = ended_trial(lab)
    assert (run["status"], "killed" in run["reason"]) == ("failed", True)
    assert len(read_recording(lab.data / f"runs/{run['id']}/trial.mcap")[0]["/step"]) > 3
    assert lab.api(f"runs/{run['id']}/resume", {})["status"] == "failed"
