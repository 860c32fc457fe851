"""A rearranging student's control step, from cloud to joint springs. Run as `python -m benchmarks.rearrange_step`."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from pivotcore.rearrange.depth_camera import DepthCameras
from pivotcore.rearrange.episodes import play
from pivotcore.rearrange.interfaces import Command, Observation, springs_for
from pivotcore.rearrange.student import Student, new_model, warmed_controller
from pivotcore.rearrange.worlds import random_worlds
from pivotcore.runtime import random_stream
from pivotcore.specs.configs.rearrange import RearrangeStudentConfig
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.trials.interfaces import Flags

EPISODES = 22


class TimedController:
    def __init__(self, student: Student) -> None:
        self._robot, self._controller = student.task.robot, warmed_controller(student)
        self.reset = self._controller.reset
        self.steps_s: list[float] = []

    def act(self, observation: Observation, active: Flags) -> Command:
        started_s = time.perf_counter()
        command = self._controller.act(observation, active)
        springs_for(command, observation.arm, self._robot)
        self.steps_s += [time.perf_counter() - started_s] * int(active[0])
        return command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="from `pivotlab run`; by default, an untrained student")
    folder, config = parser.parse_args().folder, RearrangeStudentConfig()
    torch.set_num_threads(1)
    task = RearrangeTask.parse({"name": "Benchmark", "object": {"shapes": EPISODES}})
    # Untrained, it follows its guide, so the tracker meets pushes and topples all the same.
    student = Student.load(folder / "student") if folder else Student(task, config, new_model(config, True), True)
    timed, rng = TimedController(student), random_stream(0, "benchmark")
    for world in random_worlds(task, EPISODES, rng):
        play(task, [world], timed, rng, DepthCameras(task, [world], "one-view", rng))
    median_ms, p99_ms, longest_ms = 1000 * np.percentile(timed.steps_s, [50, 99, 100])
    print(
        f"Rearranging student, cloud to command: median {median_ms:.1f} ms, p99 {p99_ms:.1f} ms, "
        f"longest {longest_ms:.0f} ms, over {len(timed.steps_s)} steps"
    )


if __name__ == "__main__":
    main()
