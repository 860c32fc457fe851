"""A real teacher under the web app: what its reports cost, and how soon Chromium draws them."""

import os
import shutil
import statistics
import time
import timeit
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.proc import cpu_s, field
from tests.web.processes import Installation, descendants, wait_for
from workers.run_process import PipeReporter

SETTLE_S = 5
NOTE_DRAWINGS = """() => {
  const plot = document.querySelector("curve-chart .plot");
  window.drawn = {};
  const note = () => plot.data?.[0]?.x.forEach((seconds) => (window.drawn[seconds] ??= Date.now() / 1000));
  new MutationObserver(note).observe(plot, { subtree: true, childList: true, attributes: true });
}"""


def _cost(lab: Installation, wait: Callable[[], None]) -> str:
    """The CPU time of every service, and of the run's own calls to report, over the run's CPU time."""
    run = lab.pid_of("workers.run_process")
    services = {lab.process.pid, *descendants(lab.process.pid)} - {run, *descendants(run)}
    with Path(os.devnull).open("w", buffering=1) as sink:
        call_s = timeit.timeit(lambda: PipeReporter(sink).metrics(1, dict.fromkeys("abcde", 0.5)), number=1000) / 1000

    def used_s() -> tuple[float, float, float]:
        return sum(map(cpu_s, services)), call_s * field(run, "io", "syscw"), cpu_s(run)

    before = used_s()
    wait()
    services_s, calls_s, run_s = (late - early for early, late in zip(before, used_s(), strict=True))
    return (
        f"{(services_s + calls_s) / run_s:.2%} (services {services_s:.2f} s, calls {calls_s:.3f} s, run {run_s:.1f} s)"
    )


def watch_a_teacher(lab: Installation, watch_s: float) -> None:
    overrides = {"demos.count": 25, "teacher.steps": 10_000_000}
    run = lab.api("pipelines", {"task": 1, "until": "teacher", "overrides": overrides})["runs"][-1]
    log = lab.data / "runs" / str(run["id"]) / "log.txt"
    wait_for(lambda: log.exists() and log.stat().st_size)
    started_s = log.stat().st_mtime  # the first line is logged as the reporter's clock starts
    wait_for(lambda: lab.steps_of(run))
    print(f"Cost of reporting, no page open: {_cost(lab, lambda: time.sleep(watch_s))}", flush=True)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(lab.link)
        page.goto(f"{lab.url}/runs/{run['id']}?x=seconds")
        page.wait_for_timeout(SETTLE_S * 1000)
        page.evaluate(NOTE_DRAWINGS)
        from_s = time.time()
        print(f"Cost of reporting, its page open: {_cost(lab, lambda: page.wait_for_timeout(watch_s * 1000))}")
        drawn = {started_s + float(seconds): drawn_s for seconds, drawn_s in page.evaluate("window.drawn").items()}
    delays_s = [drawn_s - reported_s for reported_s, drawn_s in drawn.items() if reported_s > from_s]
    median_s = statistics.median(delays_s)
    print(f"Report to chart: median {median_s:.2f} s, at most {max(delays_s):.2f} s, n = {len(delays_s)}")
    lab.api(f"runs/{run['id']}/cancel", {})
    lab.wait_for_status(run, "cancelled")
