"""Trials from the console on the emulated cell, with its default limits: success, timing, stops and memory.

Run as `python -m benchmarks.console DIR`, where DIR is a default result of `pivotlab run`. The operator is a page in
Chromium. Five more viewers are WebSocket clients, of which one never reads.
"""

import argparse
import json
import os
import random
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import expect, sync_playwright

from pivotcore.hardware import melfa_packets as wire
from pivotcore.simulation.live_scene import LOG_VARIABLE
from tests.console.pages import Page, Person
from tests.hardware.parts import Received, read_recording
from tests.web.processes import Installation, descendants, wait_for

CELL = 2
# A frame counts as on screen once the browser has painted the animation frame that follows its drawing.
WATCH = """
window.shown = [];
document.addEventListener("cell-shown", ({ detail: state }) => requestAnimationFrame(() => setTimeout(() => {
  const ageS = Date.now() / 1000 - state.unix_s + state.ages_s.camera;
  if (state.activity === "start") shown.push([ageS, state.perception_s]);
})));
const unixS = (event) => (Date.now() - performance.now() + event.timeStamp) / 1000;
addEventListener("keydown", (event) => (window.pressedS = unixS(event)), true);
"""
HANG = "() => { const began = Date.now(); while (Date.now() - began < 1500); return began / 1000; }"


class Console:
    def __init__(self, lab: Installation, page: Any, commands: Path) -> None:
        self.lab, self.page, self.commands = lab, page, commands
        self.memory_mb: list[float] = []
        page.add_init_script(WATCH)
        page.goto(lab.link)
        page.get_by_role("link", name="Console").click()
        page.get_by_role("link", name="melfa-emulator").click()
        self.press("Connect")
        person = Person(lab)
        self.viewers = [Page(person, CELL) for _ in range(4)]
        self.stalled = person.socket(CELL).__enter__()

    @property
    def state(self) -> dict[str, Any]:
        return self.viewers[0].state

    def press(self, name: str) -> None:
        self.page.get_by_role("button", name=name, exact=True).click(timeout=60_000)

    def start(self) -> None:
        self.press("Arm")
        if self.memory_mb:
            self.press("Go to start")
            wait_for(lambda: self.state["is_moving"])
            wait_for(lambda: self.state["activity"] == "idle")
            self.viewers[0].until(lambda state: True)
        self.press("Start trial")
        wait_for(lambda: self.state["loop"])

    def finish(self) -> dict[str, Any]:
        wait_for(lambda: self.state["activity"] == "idle")
        run = wait_for(lambda: (run := self.lab.api("runs?kind=trial&limit=1")[0])["summary"] and run)
        self.memory_mb.append(sum(map(_resident_mb, descendants(self.lab.process.pid))))
        return dict(run)

    def was_stopped_by(self, cause: str) -> bool:
        summary = self.finish()["summary"]
        if summary["stop"] != cause:
            print(f"  Trial {len(self.memory_mb)} was not timed: after {summary['steps']} steps, {summary['cause']}")
        return bool(summary["stop"] == cause)

    def at_rest_s(self, since_s: float) -> float:
        """By the emulator's packets alone: when the 0.1 s hold began that follows braking."""
        wait_for(lambda: Received.read(self.commands, since_s).command[-1:] == wire.NO_MOTION)
        received = Received.read(self.commands, since_s)
        return float(received.time_s[received.command == wire.MOVE][-29])


def _resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def _monotonic_s(unix_s: float) -> float:
    return unix_s - time.time() + time.monotonic()


def _spread(seconds: Any, percentile: int) -> str:
    median, high, most = np.percentile(seconds, [50, percentile, 100]) * 1000
    return f"median {median:.0f} ms, p{percentile} {high:.0f} ms, longest {most:.0f} ms (n = {len(seconds)})"


def whole_trials(console: Console, count: int) -> None:
    summaries, loops_s = [], []
    for _ in range(count):
        console.start()
        run = console.finish()
        summaries.append(run["summary"])
        steps = read_recording(console.lab.data / f"runs/{run['id']}/trial.mcap")[0]["/step"]
        loops_s += [json.loads(message.data)["loop_s"] for _, message in steps]
        print(
            f"  seed {run['config']['seed']}:",
            *(run["summary"][key] for key in ("outcome", "cause", "peak_force_n", "steps")),
        )
    screen_s, perception_s = np.array(console.page.evaluate("shown.splice(0)")).T
    print(f"Clean success: {sum(each['clean_count'] for each in summaries)} of {count}")
    print(f"Missed deadlines: {sum(each['missed_deadlines'] for each in summaries)} of {len(loops_s)} steps")
    print(f"A step: {_spread(loops_s, 99)}")
    print(f"Sensor to screen: {_spread(screen_s, 95)}")
    print(f"Perception: {_spread(perception_s, 99)}")


def stopped_trials(console: Console, count: int) -> None:
    braking_s, at_rest_s = [], []
    for _ in range(count):
        console.start()
        time.sleep(random.uniform(0, 0.2))
        console.page.keyboard.press("Escape")
        pressed_s = _monotonic_s(console.page.evaluate("pressedS"))
        if not console.was_stopped_by("stop"):
            continue
        at_rest_s.append(console.at_rest_s(pressed_s - 0.2) - pressed_s)
        braking_s.append(Received.read(console.commands, console.state["stop_s"]).time_s[0] - pressed_s)
    print(f"Stop key to the first braking packet: {_spread(braking_s, 99)}")
    print(f"Stop key to a target at rest: {_spread(at_rest_s, 99)}")


def lost_operator(console: Console, count: int) -> None:
    """The page hangs, so that no socket closes and only the lease can tell."""
    at_rest_s = []
    for _ in range(count):
        console.start()
        time.sleep(random.uniform(0, 0.1))
        lost_s = _monotonic_s(console.page.evaluate(HANG))
        if not console.was_stopped_by("lease-lost"):
            continue
        at_rest_s.append(console.at_rest_s(lost_s) - lost_s)
    print(f"Lost operator to a target at rest: {_spread(at_rest_s, 99)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result", type=Path)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--stops", type=int, default=100)
    parser.add_argument("--losses", type=int, default=5)
    parser.add_argument("--beside-training", action="store_true", help="with a pipeline training all the while")
    options = parser.parse_args()
    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ[LOG_VARIABLE] = str(commands := Path(folder, "commands"))
        with Installation(Path(folder)) as lab:
            lab.command("runs", "import", str(options.result))
            if options.beside_training:
                lab.api("pipelines", {"task": 1, "seed": 1})
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            console = Console(lab, browser.new_page(), commands)
            for measure, count in {
                whole_trials: options.trials,
                stopped_trials: options.stops,
                lost_operator: options.losses,
            }.items():
                if count:
                    measure(console, count)
            if options.beside_training:
                print("Running at the end:", [run["kind"] for run in lab.api("runs?status=running")])
            memory_mb = console.memory_mb
            print(
                "Memory of all server processes after trial",
                *(
                    f"{n + 1}: {memory_mb[n]:.0f} MB;"
                    for n in sorted({*range(9, len(memory_mb), 10), 0, len(memory_mb) - 1})
                ),
            )


if __name__ == "__main__":
    main()
