"""Episodes on the fast plant for a world action model to learn pivoting from."""

from dataclasses import dataclass, replace

import numpy as np

from pivotcore.learning.collection import BothSenses, Disturbed, record
from pivotcore.learning.frames import Frames, joined
from pivotcore.learning.pivoting_world_action import (
    POSE_SCALES,
    PROPERTY_SCALES,
    WorldActionController,
    WorldActionStudent,
    new_model,
    scaled_signals,
)
from pivotcore.learning.policy import Policy, TeacherController
from pivotcore.learning.world_action import WorldActionModel
from pivotcore.perception.views import View
from pivotcore.simulation.drawn_camera import DrawnCamera
from pivotcore.simulation.fast_plant import FastPlant
from pivotcore.simulation.sensors import SimulatedSensors
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.specs.episode import Outcome
from pivotcore.specs.world import draw_world, widened
from pivotcore.trials.interfaces import CONTACTS, POSE, Command, Controller, Observation
from pivotcore.trials.loop import Trace, run_episodes

LONGEST_STEPS = 120  # later frames are mostly of one stuck state
_LABEL = "teacher_offset_m"


@dataclass
class _Tutored:
    """A student and its teacher, of whom chance picks one to act at each step. The teacher ends the episode."""

    student: Controller
    teacher: Controller
    student_share: float
    rng: np.random.Generator

    def reset(self, count: int) -> None:
        self.student.reset(count)
        self.teacher.reset(count)

    def act(self, observation: Observation) -> Command:
        wanted, offset_m = (
            self.teacher.act(observation),
            self.student.act(replace(observation, privileged=None)).offset_m,
        )
        taught = self.rng.random(len(offset_m)) >= self.student_share
        offset_m[taught] = wanted.offset_m[taught]  # in place, as the student remembers this array as its last command
        return Command(offset_m, wanted.stop, {_LABEL: wanted.offset_m})


@dataclass(frozen=True)
class PivotingLessons:
    teacher: Policy
    config: StudentConfig
    action_weights: tuple[float, ...] = (1.0, 1.0)

    def new_model(self) -> WorldActionModel:
        return new_model(self.config)

    def student(self, model: WorldActionModel) -> WorldActionStudent:
        return WorldActionStudent(self.teacher.task, self.config, View.for_task("plane", self.teacher.task), model)

    def collect(self, model: WorldActionModel, episodes: int, student_share: float, rng: np.random.Generator) -> Frames:
        student, longest_m = self.student(model), self.teacher.task.max_offset_m
        tutored = _Tutored(WorldActionController(student), TeacherController(self.teacher), student_share, rng)
        controller = Disturbed(tutored, self.config.action_noise * longest_m, longest_m, rng)
        traces = self._play(student, controller, BothSenses, episodes, LONGEST_STEPS, rng)
        return joined([self._frames(trace) for trace in traces])

    def check(self, model: WorldActionModel, episodes: int, rng: np.random.Generator) -> list[Outcome]:
        student = self.student(model)
        traces = self._play(student, WorldActionController(student), SimulatedSensors, episodes, 10**6, rng)
        return [trace.outcome for trace in traces]

    def _play(
        self,
        student: WorldActionStudent,
        controller: Controller,
        senses: type[BothSenses] | type[SimulatedSensors],
        count: int,
        most_steps: int,
        rng: np.random.Generator,
    ) -> list[Trace]:
        limits = student.task.limits.model_copy(update={"steps": min(student.task.limits.steps, most_steps)})
        task = student.task.model_copy(update={"limits": limits})
        worlds = [draw_world(widened(task), rng, trained_on=task) for _ in range(count)]
        camera = DrawnCamera(task.camera, student.view, count, rng, training=self.config)
        return run_episodes(task, worlds, FastPlant(task, count), senses(task, count, rng, camera), controller)

    def _frames(self, trace: Trace) -> Frames:
        task, sight = self.teacher.task, trace.observations.sight
        assert sight is not None
        recording, steps = record(task, trace), np.arange(len(sight.masks))
        pose, contacts, properties = np.split(recording.truth, [len(POSE), len(POSE) + len(CONTACTS)], axis=1)
        return Frames(
            step=steps,
            sight=sight.masks,
            signals=scaled_signals(task, recording.signals),
            action=trace.commands.estimates[_LABEL] / task.max_offset_m,
            stop=contacts[:, CONTACTS.index("standing")] > 0.5,
            next_state=(pose[(steps + 1).clip(max=steps[-1])] - POSE_SCALES[0]) / POSE_SCALES[1],
            embedding=(properties - PROPERTY_SCALES[0]) / PROPERTY_SCALES[1],
        )
