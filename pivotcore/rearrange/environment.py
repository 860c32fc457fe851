"""A batch of training episodes for a teacher, each of which restarts in a new world when it ends."""

from dataclasses import replace

import numpy as np

from pivotcore.learning.interfaces import Step
from pivotcore.rearrange.batches import put_rows
from pivotcore.rearrange.features import Insight, insight_into
from pivotcore.rearrange.hindsight import Hindsight
from pivotcore.rearrange.kinematics import reaching_down
from pivotcore.rearrange.plant import PandaPlant
from pivotcore.rearrange.reward import PER_SQUARE_CORRECTION, conduct_of, remaining, reward_and_end
from pivotcore.rearrange.stalls import Stalls
from pivotcore.rearrange.teacher import ACTION_COUNTS, command_for, guide_for
from pivotcore.rearrange.worlds import Body, World, draw_body, draw_world
from pivotcore.specs.configs.rearrange import RearrangeTeacherConfig
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.trials.interfaces import Floats, Rows

NEW_BODY_SHARE = 0.25  # of episodes; a new body needs a new model, which costs as much as several steps
NEAR_SHARE, NEAR_M, ABOVE_M = 0.85, 0.09, 0.025  # of episodes, whose fingertip starts this near the object


class RearrangeEnvironment:
    def __init__(self, task: RearrangeTask, config: RearrangeTeacherConfig, threads: int) -> None:
        self.count, self._task, self._config, self._threads = config.environments, task, config, threads
        self._steps, self._return = np.zeros((2, self.count))
        self._stalls = Stalls(self.count, config.patience_steps)
        self._bodies: dict[int, Body] = {}
        self.finished_returns: list[float] = []

    def reset(self, rng: np.random.Generator) -> Floats:
        config, self._rng = self._config, rng
        self._plant = PandaPlant(self._task, self.count, rng, self._threads)
        self._guide = guide_for(config.actions, self.count)
        relabels = config.hindsight and config.algorithm == "sac" and not self._guide  # its advice is for one goal
        self._hindsight = Hindsight(config, self.count, ACTION_COUNTS[config.actions], rng) if relabels else None
        self._insight = self._restart(np.arange(self.count))
        return self._insight.features

    def step(self, action: Floats) -> Step:
        before = self._insight
        observation = self._plant.step(command_for(action, before, self._plant.arm, self._task.robot))
        assert observation.truth is not None
        after = self._insight = insight_into(observation, self._guide)
        conduct, left = conduct_of(before, after, observation.truth), remaining(after.errand)
        reward, terminated = reward_and_end(conduct, remaining(before.errand) - left, after.is_finished)
        if self._guide:
            reward -= PER_SQUARE_CORRECTION * np.square(action).sum(axis=1)
        self._return += reward
        self._steps += 1
        cut = self._stalls.after(after) | (self._steps >= self._task.limits.steps)
        ended, final_features = terminated | cut, after.features.copy()
        imagined = self._hindsight.add(before, action, after, conduct, ended) if self._hindsight else None
        if len(rows := np.flatnonzero(ended)):
            self.finished_returns.extend(self._return[rows])
            put_rows(after, rows, self._restart(rows))
        return Step(after.features, final_features, reward, terminated, ended, imagined)

    def _restart(self, rows: Rows) -> Insight:
        """Returns what those rows now show."""
        task, rng, shapes = self._task, self._rng, len(self._plant.bodies.set.shapes)
        for row in rows:
            if row not in self._bodies or rng.random() < NEW_BODY_SHARE:
                self._bodies[row] = draw_body(task, int(rng.integers(shapes)), rng)
        self._steps[rows] = self._return[rows] = 0
        self._stalls.reset(rows)
        worlds = [draw_world(task, self._bodies[row], rng.random(), rng) for row in rows]
        if self._guide:
            self._guide.forget(rows)
        return insight_into(self._plant.reset(rows, self._begun_near(worlds)), self._guide, rows)

    def _begun_near(self, worlds: list[World]) -> list[World]:
        """The way down from the home posture would be a third of all steps, and teaches little."""
        rng, hulls, count = self._rng, self._plant.bodies.set.hulls, len(worlds)
        tops_m = [(hulls[own.body.shape] @ own.start[2, :3]).max() * own.body.radius_m for own in worlds]
        tips_m = np.array([world.start[:3, 3] for world in worlds])
        tips_m += np.column_stack([rng.uniform(-NEAR_M, NEAR_M, (count, 2)), np.add(tops_m, ABOVE_M)])
        joints_rad = reaching_down(np.array([world.joints_rad for world in worlds]), tips_m)
        return [
            replace(world, joints_rad=own) if rng.random() < NEAR_SHARE else world
            for world, own in zip(worlds, joints_rad, strict=True)
        ]
