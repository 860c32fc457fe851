"""Steps per core of both plants, and the time of a student's control step. Run as `python -m benchmarks.speed`."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.silent import Silent
from pivotcore.learning.policy import Policy, TeacherController
from pivotcore.runtime import random_stream
from pivotcore.simulation.arm_plant import ArmPlant
from pivotcore.simulation.bench import load_controller
from pivotcore.simulation.fast_plant import FastPlant
from pivotcore.simulation.rendered_camera import RenderedCamera
from pivotcore.simulation.sensors import SimulatedSensors
from pivotcore.specs.pipeline import build_pipeline
from pivotcore.specs.task import Task
from pivotcore.specs.world import draw_world
from pivotcore.stages.folder import run_pipeline
from pivotcore.trials.interfaces import Command, Controller, Flags, Floats, Masks, Observation, Plant, PlantState
from pivotcore.trials.loop import run_episodes

# The default networks, trained just enough to pivot, so that the plants are timed in contact.
BRIEF = {"demos.count": 20, "teacher.steps": 60_000, "student.episodes": 100, "student.rounds": 1}


class TimedPlant:
    def __init__(self, plant: Plant) -> None:
        self._plant, self.reset = plant, plant.reset
        self.steps, self.core_s = 0, 0.0

    def step(self, offset_m: Floats, active: Flags | None = None) -> PlantState:
        started_s = time.process_time()
        state = self._plant.step(offset_m, active)
        self.core_s += time.process_time() - started_s
        self.steps += len(offset_m) if active is None else int(active.sum())
        return state


class TimedCamera(RenderedCamera):
    def image_mask(self) -> Masks:
        mask = super().image_mask()
        self.mask_ready_s = time.perf_counter()
        return mask


class TimedController:
    def __init__(self, controller: Controller, camera: TimedCamera) -> None:
        self._controller, self._camera, self.reset = controller, camera, controller.reset
        self.steps_s: list[float] = []

    def act(self, observation: Observation) -> Command:
        command = self._controller.act(observation)
        self.steps_s.append(time.perf_counter() - self._camera.mask_ready_s)
        return command


def drive(task: Task, plant: Plant, controller: Controller, sensors: SimulatedSensors, shape: tuple[int, int]) -> None:
    batches, count = shape
    rng = random_stream(0, "benchmark")
    for _ in range(batches):
        run_episodes(task, [draw_world(task, rng) for _ in range(count)], plant, sensors, controller)


def steps_per_core_s(policy: Policy, plant: Plant, batches: int, count: int) -> float:
    timed, sensors = TimedPlant(plant), SimulatedSensors(policy.task, count, random_stream(0, "benchmark noise"))
    drive(policy.task, timed, TeacherController(policy), sensors, (batches, count))
    return timed.steps / timed.core_s


def student_steps_s(task: Task, folder: Path, episodes: int) -> list[float]:
    """From the 640 x 480 mask to the command, by the clock."""
    controller, view = load_controller("student", task, {"student": folder / "student"})
    assert view is not None
    plant = ArmPlant(task, 1)
    camera = TimedCamera(task.camera, view, plant)
    timed = TimedController(controller, camera)
    drive(task, plant, timed, SimulatedSensors(task, 1, random_stream(0, "benchmark noise"), camera), (episodes, 1))
    return timed.steps_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="from `pivotlab run`; by default, one is trained briefly")
    given = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        folder = given or Path(scratch)
        if given is None:
            run_pipeline(build_pipeline({"name": "Benchmark"}, overrides=BRIEF), folder, "student", lambda _: Silent())
        policy = Policy.load(folder / "teacher")
        fast = steps_per_core_s(policy, FastPlant(policy.task, 64), 5, 64)
        arm = steps_per_core_s(policy, ArmPlant(policy.task, 1), 10, 1)
        print(f"Steps per core-second: fast plant {fast:,.0f}, arm plant {arm:.0f}: {fast / arm:.0f} times")
        steps_s = student_steps_s(policy.task, folder, 20)
    median_ms, p99_ms, longest_ms = 1000 * np.percentile(steps_s, [50, 99, 100])
    print(
        f"Student, mask to command: median {median_ms:.1f} ms, p99 {p99_ms:.1f} ms, "
        f"longest {longest_ms:.0f} ms, over {len(steps_s)} steps"
    )


if __name__ == "__main__":
    main()
