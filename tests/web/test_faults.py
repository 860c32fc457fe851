"""Killing each process of `pivotlab up`, and a disk that takes no more."""

import os
import resource
import signal
import sys
import time
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from pivotcore.stages.demos import BATCH_DRAWS

from .processes import SHORT_RUN, descendants, wait_for, wait_until_gone


def assert_carries_on_with_every_point(lab, run):
    earlier = len(lab.steps_of(run))
    wait_for(lambda: len(lab.steps_of(run)) > earlier)
    assert {later - step for step, later in pairwise([0, *lab.steps_of(run)])} == {BATCH_DRAWS}
    assert [lab.api(f"runs/{run['id']}")[key] for key in ("status", "attempt")] == ["running", 1]


def test_a_run_outlives_redis_and_the_web_server_and_its_page_catches_up(lab, page):
    run = lab.start_long_run()
    page.goto(f"{lab.url}/runs/{run['id']}")
    expect(page.locator(".stage .status")).to_have_text("running")
    for word in ("redis-server", "uvicorn"):
        os.kill(lab.pid_of(word), signal.SIGKILL)
        expect(page.locator("#connection")).to_contain_text("Reconnecting")
        expect(page.locator("#connection")).to_be_empty()
    assert_carries_on_with_every_point(lab, run)

    waiting = lab.api("runs", SHORT_RUN)
    run_process = lab.pid_of("workers.run_process")
    its_own, recorded = descendants(run_process), lab.steps_of(run)
    os.kill(run_process, signal.SIGKILL)
    expect(page.get_by_role("alert")).to_contain_text("Its process was killed")
    wait_until_gone(its_own)
    assert lab.steps_of(run)[: len(recorded)] == recorded
    assert lab.wait_for_status(waiting, "finished")["attempt"] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process")
def test_no_point_is_lost_while_the_worker_cannot_write(lab):
    run, worker = lab.start_long_run(), lab.pid_of("--queues training")
    limits = resource.prlimit(worker, resource.RLIMIT_FSIZE)
    resource.prlimit(worker, resource.RLIMIT_FSIZE, (0, limits[1]))  # every write fails, as on a full disk
    time.sleep(1)
    stuck = lab.steps_of(run)
    time.sleep(4)
    assert lab.steps_of(run) == stuck
    resource.prlimit(worker, resource.RLIMIT_FSIZE, limits)
    assert_carries_on_with_every_point(lab, run)
    lab.api(f"runs/{run['id']}/cancel", {})
    lab.wait_for_status(run, "cancelled")


def test_killing_the_worker_and_redis_leaves_no_orphan_and_no_false_status(lab):
    run = lab.start_long_run()
    waiting = lab.api("runs", SHORT_RUN)
    workers = [lab.pid_of(f"--queues {queue}") for queue in ("training", "short")]
    their_own = [pid for worker in workers for pid in descendants(worker)]
    for pid in (lab.pid_of("redis-server"), *workers):
        os.kill(pid, signal.SIGKILL)
    wait_until_gone(their_own)
    failed = lab.wait_for_status(run, "failed")
    assert ("stopped answering" in failed["reason"], failed["attempt"]) == (True, 1)
    lab.wait_for_status(waiting, "finished")
