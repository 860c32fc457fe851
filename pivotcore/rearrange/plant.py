"""Pandas under joint impedance, each with an object on its table, stepped in batches by `mujoco.rollout`."""

from collections.abc import Sequence
from functools import lru_cache

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from pivotcore.rearrange.batches import put_rows, take_rows
from pivotcore.rearrange.interfaces import Command, Observation, Truth, springs_for
from pivotcore.rearrange.kinematics import arm_at
from pivotcore.rearrange.poses import from_coordinates, sizes, to_coordinates, turned
from pivotcore.rearrange.scene import TIMESTEP_S, compile_model, model_for
from pivotcore.rearrange.worlds import Bodies, Body, ShapeSet, World, shape_set
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.interfaces import Flags, Rows

SUBSTEPS = round(CONTROL_PERIOD_S / TIMESTEP_S)
# Columns of a physics state, which starts with the time.
JOINTS, POSE, JOINT_SPEEDS, VELOCITY, SPIN = slice(1, 8), slice(8, 15), slice(15, 22), slice(22, 25), slice(25, 28)


@lru_cache(maxsize=4)
def _compiled(shapes: ShapeSet) -> list[mujoco.MjModel]:
    slots = max(len(shape.pieces) for shape in shapes.shapes)
    return [compile_model(shape, slots) for shape in shapes.shapes]


class PandaPlant:
    def __init__(self, task: RearrangeTask, count: int, rng: np.random.Generator, threads: int = 1) -> None:
        self._task, self._rng, self.bodies = task, rng, Bodies.blank(shape_set(task.object.source), count)
        self._compiled = _compiled(self.bodies.set)
        largest = max(self._compiled, key=lambda model: model.nbvh)  # the only size of an MjData in which they differ
        self._data = [mujoco.MjData(largest) for _ in range(threads)]
        self._rollout = Rollout(nthread=threads if threads > 1 else 0)
        self._models: list[mujoco.MjModel] = [largest] * count
        self._built_for: list[Body | None] = [None] * count
        self._physics = np.zeros((count, SPIN.stop))
        self._forces_n = np.zeros((count, SUBSTEPS, 3))
        self.arm = arm_at(self._physics[:, JOINTS])

    def reset(self, rows: Rows, worlds: Sequence[World]) -> Observation:
        """Returns what those rows show."""
        for row, world in zip(rows, worlds, strict=True):
            if world.body != self._built_for[row]:
                self._models[row] = model_for(world.body, self._compiled[world.body.shape], self._data[0])
                self._built_for[row] = world.body
            self.bodies.put(row, world)
        self._physics[rows] = self._forces_n[rows] = 0
        self._physics[rows, JOINTS] = [world.joints_rad for world in worlds]
        self._physics[rows, POSE] = to_coordinates(np.array([world.start for world in worlds]))
        observation = self._observe(rows)
        put_rows(self.arm, rows, observation.arm)
        return observation

    def step(self, command: Command, active: Flags | None = None) -> Observation:
        rows = np.arange(len(self._models)) if active is None else np.flatnonzero(active)
        springs = springs_for(command, self.arm, self._task.robot)
        noise_nm = self._rng.normal(0, self._task.sensor_noise.torque_nm, springs.targets_rad.shape)
        pull_nm = springs.stiffness_nm_per_rad * springs.targets_rad + noise_nm
        control = np.hstack([pull_nm, springs.stiffness_nm_per_rad, springs.damping_nm_s_per_rad])[rows]
        physics, forces_n = np.empty((len(rows), SUBSTEPS, SPIN.stop)), np.empty((len(rows), SUBSTEPS, 3))
        self._rollout.rollout(
            self._models if active is None else [self._models[row] for row in rows],
            self._data,
            self._physics[rows],
            control[:, None].repeat(SUBSTEPS, axis=1),
            skip_checks=True,
            nstep=SUBSTEPS,
            state=physics,
            sensordata=forces_n,
        )
        self._physics[rows], self._forces_n[rows] = physics[:, -1], forces_n
        observation = self._observe(np.arange(len(self._models)))
        self.arm = observation.arm
        return observation

    def _observe(self, rows: Rows) -> Observation:
        physics, forces_n = self._physics[rows], self._forces_n[rows]
        pose = from_coordinates(physics[:, POSE])
        velocity = np.hstack([physics[:, VELOCITY], turned(pose[:, :3, :3], physics[:, SPIN])])
        truth = Truth(take_rows(self.bodies, rows), pose, velocity, forces_n.mean(axis=1), sizes(forces_n).max(axis=1))
        return Observation(arm_at(physics[:, JOINTS]), physics[:, JOINT_SPEEDS], truth)
