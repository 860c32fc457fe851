"""Episodes for a student to learn from, on the fast plant, driven by the teacher or by the student itself."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pivotcore.geometry import limit_length
from pivotcore.learning.policy import TeacherController
from pivotcore.learning.recordings import Recording
from pivotcore.learning.student import Student, StudentController, signals_of
from pivotcore.simulation.drawn_camera import DrawnCamera
from pivotcore.simulation.fast_plant import FastPlant
from pivotcore.simulation.sensors import SimulatedSensors, true_privileged
from pivotcore.specs.task import Task
from pivotcore.specs.world import World, draw_world, widened
from pivotcore.trials.interfaces import Command, Controller, Flags, Observation, PlantState, Rows, properties_of
from pivotcore.trials.loop import Trace, run_episodes

NOISE_MEMORY = 0.8  # lasting pushes take the finger further off its path than white noise would
LINGER_STEPS = 2  # past the stop, so that there are enough frames of a standing box


class BothSenses(SimulatedSensors):
    """The teacher drives on the privileged state while the camera records."""

    def __init__(self, task: Task, count: int, rng: np.random.Generator, camera: DrawnCamera) -> None:
        super().__init__(task, count, rng)
        self._recorder = camera

    def reset(self, rows: Rows, worlds: Sequence[World]) -> None:
        super().reset(rows, worlds)
        self._recorder.reset(rows, worlds)

    def observe(self, state: PlantState, active: Flags) -> Observation:
        observation = super().observe(state, active)
        observation.sight = self._recorder.look(state, active)
        return observation


class Disturbed:
    """Pushes a controller off its usual path, each episode by its own amount."""

    def __init__(self, controller: Controller, spread_m: float, longest_m: float, rng: np.random.Generator) -> None:
        self._controller, self._spread_m, self._longest_m, self._rng = controller, spread_m, longest_m, rng

    def reset(self, count: int) -> None:
        self._controller.reset(count)
        self._push_m, self._stops = np.zeros((count, 2)), np.zeros(count)
        self._spreads_m = self._rng.uniform(0, 2 * self._spread_m, (count, 1)) * np.sqrt(1 - NOISE_MEMORY**2)

    def act(self, observation: Observation) -> Command:
        command = self._controller.act(observation)
        self._push_m = NOISE_MEMORY * self._push_m + self._rng.normal(size=self._push_m.shape) * self._spreads_m
        # In place, as a student remembers this array as its last command.
        command.offset_m[:] = limit_length(command.offset_m + self._push_m, self._longest_m)
        self._stops += command.stop
        return replace(command, stop=self._stops > LINGER_STEPS)


def collect(student: Student, count: int, rng: np.random.Generator, driver: str, disturbed: bool) -> list[Recording]:
    """`driver` is "teacher" or "student"."""
    task, config = student.policy.task, student.config
    worlds = [draw_world(widened(task), rng, trained_on=task) for _ in range(count)]
    camera = DrawnCamera(task.camera, student.view, count, rng, training=config)
    controller: Controller = TeacherController(student.policy) if driver == "teacher" else StudentController(student)
    sensors = (BothSenses if driver == "teacher" else SimulatedSensors)(task, count, rng, camera)
    if disturbed:
        controller = Disturbed(controller, config.action_noise * task.max_offset_m, task.max_offset_m, rng)
    return [record(task, trace) for trace in run_episodes(task, worlds, FastPlant(task, count), sensors, controller)]


def record(task: Task, trace: Trace) -> Recording:
    seen, sight = trace.observations, trace.observations.sight
    assert sight is not None
    steps = len(seen.fingertip_m)
    before_m = np.vstack([seen.fingertip_m[:1], seen.fingertip_m[:-1]])
    last_offset_m = np.vstack([np.zeros(2), trace.commands.offset_m[:-1]])
    truth = true_privileged(task, trace.states.pose[:steps], properties_of([trace.world] * steps))
    return Recording(
        packed_masks=zlib.compress(sight.masks.tobytes(), level=1),
        signals=signals_of(seen.fingertip_m, before_m, seen.force_n, last_offset_m, sight.camera_m),
        truth=np.column_stack([truth.pose, truth.contacts, truth.properties]).astype(np.float32),
        outcome=trace.outcome,
    )
