"""What stands in for the lab of a simulated Panda cell: the training plant's physics, in real time."""

import time
from multiprocessing.connection import Connection

import mujoco
import numpy as np

from pivotcore.hardware.interfaces import JointState, Springs
from pivotcore.rearrange.cell.sim_camera import Snapshot
from pivotcore.rearrange.kinematics import FIRM_NM_PER_RAD, HOME_RAD
from pivotcore.rearrange.poses import from_coordinates, to_coordinates
from pivotcore.rearrange.scene import TIMESTEP_S, compile_model, model_for
from pivotcore.rearrange.shapes import Shape
from pivotcore.rearrange.worlds import World
from pivotcore.runtime import random_stream
from pivotcore.simulation.live_base import FORCE_BIAS_N, FORCE_NOISE_N, RealTime, Staging
from pivotcore.specs.task import Point
from pivotcore.trials.interfaces import Floats

JOINTS, OBJECT = slice(0, 7), slice(7, None)


class SimScene:
    """Runs as a `Remote`."""

    def __init__(self, shape: Shape, world: World, seed: int, pipe: Connection | None) -> None:
        compiled = compile_model(shape, len(shape.pieces))
        self._data = mujoco.MjData(compiled)
        self._model = model_for(world.body, compiled, self._data)
        self._data.qpos[JOINTS] = HOME_RAD
        self._staging, self._rng, self._push_n = Staging(), random_stream(seed, "force sensor"), np.zeros(3)
        self.time_s = 0.0
        self.place_object(world.start)
        self.aim(Springs(HOME_RAD, FIRM_NM_PER_RAD, np.sqrt(FIRM_NM_PER_RAD)))
        self._real_time = RealTime(self, TIMESTEP_S, pipe)

    def tick(self) -> None:
        self._real_time.tick()

    def close(self) -> None:
        """Nothing outlives it."""

    def advance(self) -> None:
        mujoco.mj_step(self._model, self._data)
        self.time_s += TIMESTEP_S

    def aim(self, springs: Springs) -> None:
        stiffness = springs.stiffness_nm_per_rad
        self._data.ctrl[:] = np.concatenate([stiffness * springs.targets_rad, stiffness, springs.damping_nm_s_per_rad])

    def state(self) -> JointState:
        data = self._data
        force_n = self._rng.normal(data.sensordata[:3] - self._push_n + FORCE_BIAS_N, FORCE_NOISE_N)
        return JointState(data.qpos[JOINTS].copy(), data.qvel[JOINTS].copy(), force_n, time.monotonic())

    def snapshot(self) -> Snapshot:
        qpos = self._data.qpos
        return Snapshot(time.monotonic(), qpos[JOINTS].copy(), from_coordinates(qpos[OBJECT]), self._staging)

    def place_object(self, pose: Floats) -> None:
        self._data.qpos[OBJECT], self._data.qvel[OBJECT] = to_coordinates(pose), 0

    def push(self, force_n: Point) -> None:
        """A person's hand on the arm's last link."""
        self._data.body("link7").xfrc_applied[:3] = self._push_n = np.array(force_n, float)

    def stage(self, name: str, value: bool) -> None:
        setattr(self._staging, name, value)
