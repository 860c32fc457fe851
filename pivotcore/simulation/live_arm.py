"""The arm plant as a robot: it takes a target at any time, and advances by single physics steps."""

import math
from collections import deque
from dataclasses import replace

import mujoco
import numpy as np

from pivotcore.geometry import FINGER_LENGTH_M
from pivotcore.hardware.interfaces import RobotState
from pivotcore.hardware.mounting import task_axes
from pivotcore.simulation import scene
from pivotcore.simulation.arm_env import TOOL_ROTATION, PivotEnv
from pivotcore.simulation.arm_plant import arm_state, base_y_m
from pivotcore.simulation.live_base import FORCE_BIAS_N, FORCE_NOISE_N
from pivotcore.specs.cell import SIMULATED_WALL_M, SIMULATED_YAW_DEG, RobotSpec
from pivotcore.specs.task import Task
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Floats, PlantState

SERVO_KP_PER_S2 = 10_000.0  # of an arm that does not yield
SPEED_FILTER = 0.3  # of the commanded speed that such an arm feeds forward
KEPT_STEPS = 1000

_AXES = task_axes(SIMULATED_YAW_DEG)
_FLANGE_AXES = _AXES @ TOOL_ROTATION
_FLANGE_AT_ORIGIN_M = np.array(SIMULATED_WALL_M) - _FLANGE_AXES[:, 2] * FINGER_LENGTH_M


class LiveArm(PivotEnv):
    """It speaks in a base frame of its own, as a real arm does, so a cell's wrong numbers have their real effect."""

    def __init__(self, task: Task, trained_on: Task, robot: RobotSpec, world: World, rng: np.random.Generator) -> None:
        super().__init__(task, base_y_m(trained_on))
        self._robot, self._rng = robot, rng
        self._history: deque[Floats] = deque(self.readings.copy(), KEPT_STEPS)
        self._steps = self._judged_steps = 0
        self.time_s = 0.0  # of the physics, on the monotonic clock
        self.begin(self._with_robot(world))
        mujoco.mj_forward(self.mj_model, self.mj_data)
        self._target_m = self._last_target_m = self.tip_m.copy()
        self._target_m_per_s = np.zeros(3)

    def aim(self, target_m: Floats) -> None:
        self._target_m = (target_m - _FLANGE_AT_ORIGIN_M) @ _AXES

    def state(self) -> RobotState:
        force_n = self._rng.normal(FORCE_BIAS_N - self._history[-1][scene.FORCE] @ TOOL_ROTATION, FORCE_NOISE_N)
        position_m, commanded_m = (_FLANGE_AT_ORIGIN_M + _AXES @ tip_m for tip_m in (self.tip_m, self._target_m))
        return RobotState(position_m, _FLANGE_AXES, commanded_m, force_n, self.time_s)

    def advance(self) -> None:
        self.sim.step1()
        self._osc.update()
        if self._steps % len(self.readings) == 0:
            self._set_spring()
        self._rest_point_m = self._target_m[1:]
        self._osc.goal_pos = np.array([self._target_m[0], *self._goal_m()])
        if self._robot.uses_admittance:
            speed_m_per_s = (self._target_m - self._last_target_m) / self.model_timestep
            self._target_m_per_s += SPEED_FILTER * (speed_m_per_s - self._target_m_per_s)
            self._osc.goal_pos += 2 / math.sqrt(SERVO_KP_PER_S2) * self._target_m_per_s
            self._last_target_m = self._target_m
        self.mj_data.ctrl[:] = self._osc.run_controller()
        self.sim.step2()
        self._substep = 0
        self._update_observables()
        self._history.append(self.readings[0].copy())
        self._steps += 1
        self.time_s += self.model_timestep

    def place_box(self, world: World) -> None:
        """As a hand would between trials. The arm stays as it is."""
        self._world = self._with_robot(world)
        self._editor.apply(self.mj_model, world)
        box = self.mj_data.joint("box")
        box.qpos[:], box.qvel[:] = (0, world.gap_m + world.length_m / 2, world.height_m / 2, 1, 0, 0, 0), 0

    def truth(self) -> PlantState:
        """The true state, with the worst of the forces and contacts since the last call, however late this one is."""
        period = len(self.readings)
        history = np.array(self._history)
        periods = min(max(1, math.ceil((self._steps - self._judged_steps) / period)), len(history) // period)
        self._judged_steps = self._steps
        states = arm_state([self], history[-periods * period :].reshape(periods, period, -1))
        worst = ("mean_force_n", "peak_10ms_force_n", "tip_touching", "stray_contact")
        maxima = {name: getattr(states, name).max(keepdims=True) for name in worst}
        return replace(states, force_n=states.force_n[-1:], **maxima)

    def _with_robot(self, world: World) -> World:
        kp_per_s2 = SERVO_KP_PER_S2 if self._robot.uses_admittance else None
        return replace(world, stiffness_n_per_m=self._robot.stiffness_n_per_m, osc_kp_per_s2=kp_per_s2)
