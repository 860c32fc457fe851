"""Episodes for a student to learn from: it looks through its cameras, and the teacher labels the true state."""

from dataclasses import dataclass, replace

import numpy as np

from pivotcore.learning.frames import Frames, joined
from pivotcore.learning.world_action import WorldActionModel
from pivotcore.rearrange.batches import put_rows, take_rows
from pivotcore.rearrange.depth_camera import DepthCameras
from pivotcore.rearrange.episodes import play
from pivotcore.rearrange.features import EMBEDDING, insight_into
from pivotcore.rearrange.interfaces import Command, Observation
from pivotcore.rearrange.poses import sizes, transposed, turned
from pivotcore.rearrange.stalls import Stalls
from pivotcore.rearrange.student import Student, StudentController, action_of, advised_action, new_model
from pivotcore.rearrange.teacher import Teacher, guide_for
from pivotcore.rearrange.worlds import random_worlds
from pivotcore.specs.configs.rearrange import RearrangeStudentConfig
from pivotcore.specs.episode import Outcome
from pivotcore.specs.rearrange import Duration, RearrangeTask
from pivotcore.trials.interfaces import Flags, Floats, Rows

LONGEST_STEPS, PATIENCE_STEPS = 200, 40  # later frames are mostly of one stuck state
STOP_SHARE = 0.85  # of the tolerances; the teacher aims closer, which leaves the student room for its errors
LINGER_STEPS = 6  # past the stop, so that there are enough frames of it
LOYALTY = 5.0  # of the teacher's guide to the contact that the student's guide has chosen
MOST_CORRECTION = 0.5  # of the longest command; more means that the two guides have different plans


class _Tutored:
    """A student and its teacher, of whom chance picks one to act at each step."""

    def __init__(
        self, student: Student, teacher: Teacher, cameras: DepthCameras, share: float, rng: np.random.Generator
    ) -> None:
        self._student, self._teacher, self._cameras = StudentController(student), teacher, cameras
        self._share, self._rng = share, rng

    def reset(self, count: int) -> None:
        self._student.reset(count)
        self._guide = guide_for(self._teacher.actions, count, LOYALTY if self._student.impressions.guide else 1)
        self._stops, self._stalls = np.zeros(count), Stalls(count, PATIENCE_STEPS)
        self._steps: list[tuple[Rows, Floats, Frames]] = []

    def act(self, observation: Observation, active: Flags) -> Command:
        command, rows = self._student.act(self._cameras(observation, active), active), np.flatnonzero(active)
        if not len(rows):
            return command
        truth, seen = take_rows(observation, rows), self._student.impression
        if self._guide and (own_guide := self._student.impressions.guide):
            self._guide.memory[rows] = own_guide.memory[rows]
        insight = insight_into(truth, self._guide, rows)
        wanted, errand = self._teacher.act_on(insight, truth.arm), insight.errand
        stop = insight.is_still & errand.is_done(STOP_SHARE)
        state = np.concatenate([errand.translation_m[..., None] / 0.12, errand.rotation], axis=2)
        robot = self._teacher.task.robot
        action = action_of(wanted, seen.frame, robot) - advised_action(seen, robot)
        if seen.advice and insight.advice:
            # Half of one plan and half of another would do nothing, so there the student keeps to its own.
            agree = (seen.advice.phase == insight.advice.phase) & (sizes(action[:, :3]) <= MOST_CORRECTION)
            action *= agree[:, None]
        step = np.full(len(rows), len(self._steps))
        self._steps.append(
            (
                rows,
                seen.frame,
                Frames(step, seen.sight, seen.signals, action, stop, state, insight.features[:, EMBEDDING]),
            )
        )
        taught = np.flatnonzero(self._rng.random(len(rows)) >= self._share)
        # In place, as the student remembers this array as its last residual.
        put_rows(replace(command, motion=None), rows[taught], take_rows(wanted, taught))
        self._stops[rows] += np.where(self._stalls.after(insight, rows), np.inf, stop)
        return replace(command, stop=self._stops > LINGER_STEPS)

    def frames(self) -> Frames:
        """With each state replaced by the next one, in the student's frame: a translation and a 9-D rotation."""
        rows, frames, steps = zip(*self._steps, strict=True)
        order = np.concatenate(rows).argsort(kind="stable")
        whole, frame = Frames(*(own[order] for own in joined(steps))), np.concatenate(frames)[order]
        state = whole.next_state[np.arange(len(order)) + np.append(whole.step[1:] > 0, False)]
        rotation = (frame @ state[..., 1:] @ transposed(frame)).reshape(-1, 9)
        return whole._replace(next_state=np.hstack([turned(frame, state[..., 0]), rotation]))


@dataclass(frozen=True)
class RearrangeLessons:
    task: RearrangeTask
    config: RearrangeStudentConfig
    teacher: Teacher
    action_weights: tuple[float, ...] = (1.0,) * 3 + (0.25,) * 3 + (0.02,) * 14

    def new_model(self) -> WorldActionModel:
        return new_model(self.config, self._is_guided)

    def student(self, model: WorldActionModel) -> Student:
        return Student(self.task, self.config, model, self._is_guided)

    @property
    def _is_guided(self) -> bool:
        return self.config.tracking and self.teacher.actions == "correction"

    def collect(self, model: WorldActionModel, episodes: int, student_share: float, rng: np.random.Generator) -> Frames:
        task = self.task.model_copy(update={"limits": Duration(steps=min(self.task.limits.steps, LONGEST_STEPS))})
        worlds = random_worlds(task, episodes, rng)
        cameras = DepthCameras(task, worlds, self.config.track, rng)
        tutored = _Tutored(self.student(model), self.teacher, cameras, student_share, rng)
        play(task, worlds, tutored, rng)
        return tutored.frames()

    def check(self, model: WorldActionModel, episodes: int, rng: np.random.Generator) -> list[Outcome]:
        worlds = random_worlds(self.task, episodes, rng)
        controller = StudentController(self.student(model))
        return play(self.task, worlds, controller, rng, DepthCameras(self.task, worlds, self.config.track, rng))
