"""A batch of training episodes, each of which restarts in a new world when it ends."""

import math

import numpy as np

from pivotcore.geometry import centre_at_barrier_m, lengths, limit_length, rotate
from pivotcore.learning.features import FEATURE_COUNT, TeacherInputs, scaled_properties, tip_from_far_end_m
from pivotcore.learning.guide import Guide
from pivotcore.learning.interfaces import Step
from pivotcore.learning.rewards import REWARD_FORMS, Transition
from pivotcore.planning.plans import PlanSet
from pivotcore.simulation.sensors import SimulatedSensors, true_privileged
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.task import Task
from pivotcore.specs.world import draw_world, widened
from pivotcore.trials.interfaces import Flags, Floats, Plant, PlantState, Rows

OBSERVATION_COUNT = FEATURE_COUNT + 18 + 2  # the actor's features, the state without noise, the planned action
# Errors that last for an episode, as standard deviations.
SIZE_ERROR_SHARE = 0.02
ANGLE_ERROR_RAD = math.radians(1.5)
# Following a plan: how far ahead to aim, then shares of the longest command.
PLAN_LEAD_RAD, PLAN_PULL, PLAN_PRESS = 0.16, 0.7, 0.65
PROGRESS_M = 0.002  # less than this does not end a stall


class TrainingEnvironment:
    def __init__(self, task: Task, config: TeacherConfig, plans: PlanSet, plant: Plant, count: int) -> None:
        self.count = count
        self._task, self._ranges, self._config, self._plant = task, widened(task), config, plant
        self._guide = None if config.reward == "vanilla" else Guide(plans, count)
        self._inputs = TeacherInputs(task, count, config.action_frame)
        self._steps, self._stalled_steps, self._best_m, self._return, self._angle_error_rad = np.zeros((5, count))
        self._tool = np.zeros((count, 4))
        self._all = np.ones(count, dtype=bool)
        self._state: PlantState
        self.finished_returns: list[float] = []

    def reset(self, rng: np.random.Generator) -> Floats:
        self._rng = rng
        self._sensors = SimulatedSensors(self._task, self.count, rng)
        return self._restart(np.arange(self.count))

    def step(self, action: Floats) -> Step:
        angle_before_rad, action_change = self._state.pose[:, 2], action - self._inputs.last_action
        state = self._state = self._plant.step(self._inputs.offset_m(action))
        final_observation = self._observe(slice(None))
        properties = self._sensors.true_properties
        transition = Transition(
            angle_before_rad=angle_before_rad,
            state=state,
            action_change=action_change,
            contacts=true_privileged(self._task, state.pose, properties).contacts,
            stopping=self._inputs.finished,
            reference=None if self._guide is None else self._guide.reference(state.pose, properties),
        )
        reward, terminated = REWARD_FORMS[self._config.reward_form](self._task, self._config, transition)
        self._return += reward
        self._steps += 1
        ended = terminated | self._has_stalled() | (self._steps >= self._task.limits.steps)
        observation = final_observation.copy()
        if ended.any():
            self.finished_returns.extend(self._return[ended])
            observation[ended] = self._restart(np.flatnonzero(ended))
        return Step(observation, final_observation, reward, terminated, ended)

    def planned_action(self) -> Floats:
        """What following the plan would do from the true state. Alone it often sticks, but it shows the way."""
        assert self._guide is not None
        state, properties = self._state, self._sensors.true_properties
        ahead = state.pose.copy()
        ahead[:, 2] += PLAN_LEAD_RAD * state.tip_touching
        ahead[:, :2] = centre_at_barrier_m(properties[:, :2], ahead[:, 2], self._task.skill == "pivot-wall")
        ahead[:, 0] += self._tip_and_gap_m()[1] * (self._task.barrier_height_m == 0)
        reference = self._guide.reference(ahead, properties)
        pull = limit_length((reference.fingertip_m - state.fingertip_m) / self._task.max_offset_m, PLAN_PULL)
        press = rotate(np.array([-PLAN_PRESS, 0]), state.pose[:, 2])
        if self._config.reward == "dynamics":
            press += reference.force_n / self._task.limits.force_n
        return self._inputs.action_for(pull + press)

    def _restart(self, rows: Rows) -> Floats:
        worlds = [draw_world(self._ranges, self._rng, trained_on=self._task) for _ in rows]
        self._state = self._plant.reset(rows, worlds)
        self._sensors.reset(rows, worlds)
        self._inputs.reset(rows)
        if self._guide is not None:
            self._guide.reset(rows, self._sensors.true_properties[rows])
        if self._config.estimate_errors and self._task.randomise:
            self._mislead(rows)
        self._tool[rows] = [(*np.sqrt(w.apparent_masses_kg) / 2 - 2, w.mass_axes_rad, w.delay_s * 30) for w in worlds]
        self._steps[rows] = self._stalled_steps[rows] = self._return[rows] = 0
        self._best_m[rows] = -np.inf
        return self._observe(rows)

    def _mislead(self, rows: Rows) -> None:
        """Tell sizes a little wrong, and masses and frictions partly those of another world, as a student would."""
        told = self._sensors.told_properties
        told[rows, :3] *= self._rng.normal(1, SIZE_ERROR_SHARE, (len(rows), 3))
        others = self._sensors.true_properties[self._rng.integers(self.count, size=len(rows)), 3:]
        told[rows, 3:] += self._rng.uniform(0, 1, others.shape) * (others - told[rows, 3:])
        self._angle_error_rad[rows] = self._rng.normal(0, ANGLE_ERROR_RAD, len(rows))

    def _observe(self, rows: Rows | slice) -> Floats:
        observation = self._sensors.observe(self._state, self._all)
        assert observation.privileged is not None
        observation.privileged.pose[:, 2] += self._angle_error_rad
        features = self._inputs.features(observation, observation.privileged, rows)
        true_features = self._true_features() * self._config.true_state_critic
        planned = self.planned_action() if self._config.imitates else np.zeros((self.count, 2))
        return np.column_stack([features, true_features[rows], planned[rows]])

    def _true_features(self) -> Floats:
        state, properties, angle_rad = self._state, self._sensors.true_properties, self._state.pose[:, 2]
        tip_m, gap_m = self._tip_and_gap_m()
        limit_n = self._task.limits.force_n
        return np.column_stack(
            [
                angle_rad * 1.3 - 1,
                np.tanh(gap_m / 0.01),
                np.tanh(tip_m[:, 0] / 0.01),
                tip_m[:, 1] / properties[:, 1] * 2,
                rotate(state.force_n, -angle_rad) / limit_n * 3,
                state.peak_10ms_force_n / limit_n,
                state.tip_touching,
                scaled_properties(self._task, properties),
                self._tool,
            ]
        ).clip(-5, 5)

    def _tip_and_gap_m(self) -> tuple[Floats, Floats]:
        pose, size_m = self._state.pose, self._sensors.true_properties[:, :2]
        gap_m = pose[:, 0] - centre_at_barrier_m(size_m, pose[:, 2], self._task.skill == "pivot-wall")[:, 0]
        return tip_from_far_end_m(self._state.fingertip_m, pose[:, :2], pose[:, 2], size_m[:, 0]), gap_m

    def _has_stalled(self) -> Flags:
        """Neither has the finger come nearer, nor the box nearer the barrier, nor has it risen."""
        tip_m, gap_m = self._tip_and_gap_m()
        progress_m = self._state.pose[:, 2] * self._sensors.true_properties[:, 0] - lengths(tip_m) - np.abs(gap_m)
        advanced = progress_m > self._best_m + PROGRESS_M
        self._best_m[advanced] = progress_m[advanced]
        self._stalled_steps = (self._stalled_steps + 1) * ~advanced
        return np.asarray(self._stalled_steps >= self._config.patience_steps)
