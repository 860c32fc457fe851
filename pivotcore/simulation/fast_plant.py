"""The training plant: a planar box and a floating fingertip on a spring, stepped in batches by `mujoco.rollout`."""

import copy
import math
from collections.abc import Sequence

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from pivotcore.geometry import FINGER_AXIS, limit_length, rotate
from pivotcore.simulation import scene
from pivotcore.simulation.readings import plant_state
from pivotcore.specs.task import CONTROL_PERIOD_S, Task
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Flags, Floats, PlantState, Rows

TIMESTEP_S = 0.005
SUBSTEPS = round(CONTROL_PERIOD_S / TIMESTEP_S)
# Columns of a physics state, which starts with the time. The finger's joints lie along its mass axes.
BOX, FINGER = slice(1, 4), slice(4, 6)
FINGER_JOINTS = slice(3, 5)


def _model_xml(task: Task) -> str:
    box_joints = '<joint type="slide" axis="0 1 0"/><joint type="slide" axis="0 0 1"/><joint axis="1 0 0"/>'
    finger_joints = '<joint name="u" type="slide" axis="0 1 0"/><joint name="v" type="slide" axis="0 0 1"/>'
    return f"""
    <mujoco>
      <option timestep="{TIMESTEP_S}" cone="elliptic" impratio="20" tolerance="1e-6">
        <flag midphase="disable" island="disable"/>
      </option>
      <size memory="256K"/>
      <worldbody>
        {scene.surroundings_xml(task, box_joints)}
        {scene.finger_xml(np.array([0, *FINGER_AXIS]), finger_joints)}
      </worldbody>
      <contact>{scene.pairs_xml()}</contact>
      <actuator><position joint="u"/><position joint="v"/></actuator>
      <sensor>{scene.sensors_xml("finger")}<contact body1="finger" data="force" reduce="netforce"/></sensor>
    </mujoco>"""


class FastPlant:
    def __init__(self, task: Task, count: int, threads: int = 1) -> None:
        model = mujoco.MjModel.from_xml_string(_model_xml(task))
        self._max_offset_m = task.max_offset_m
        self._editor = scene.SceneEditor(model)
        self._models = [copy.copy(model) for _ in range(count)]
        self._data = [mujoco.MjData(model) for _ in range(threads)]
        self._rollout = Rollout(nthread=threads if threads > 1 else 0)
        self._physics = np.zeros((count, mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_FULLPHYSICS)))
        self._sensors = np.zeros((count, SUBSTEPS, model.nsensordata))
        self._rest_point_m = np.zeros((count, 2))
        self._axes_rad = np.zeros(count)
        self._delayed = np.zeros((count, SUBSTEPS, 1), dtype=bool)  # substeps that still obey the last command

    def reset(self, rows: Rows, worlds: Sequence[World]) -> PlantState:
        for row, world in zip(rows, worlds, strict=True):
            _set_spring(self._models[row], world)
            self._editor.apply(self._models[row], world)
            self._physics[row] = 0
            self._physics[row, BOX] = world.gap_m + world.length_m / 2, world.height_m / 2, 0
            self._physics[row, FINGER] = world.start_y_m, world.start_z_m
            self._axes_rad[row] = world.mass_axes_rad
            self._delayed[row, :, 0] = np.arange(SUBSTEPS) < round(world.delay_s / TIMESTEP_S)
        start_m = rotate(self._physics[rows, FINGER], -self._axes_rad[rows])
        self._physics[rows, FINGER] = self._rest_point_m[rows] = start_m
        self._sensors[rows] = 0
        return self._state()

    def step(self, offset_m: Floats, active: Flags | None = None) -> PlantState:
        rows = np.arange(len(self._models)) if active is None else np.flatnonzero(active)
        offset_m = limit_length(offset_m[rows], self._max_offset_m)
        rest_point_m = self._physics[rows, FINGER] + rotate(offset_m, -self._axes_rad[rows])
        control = np.where(self._delayed[rows], self._rest_point_m[rows, None], rest_point_m[:, None])
        physics = np.empty((len(rows), SUBSTEPS, self._physics.shape[1]))
        sensors = np.empty((len(rows), *self._sensors.shape[1:]))
        self._rollout.rollout(
            [self._models[row] for row in rows],
            self._data,
            self._physics[rows],
            control,
            control_spec=mujoco.mjtState.mjSTATE_CTRL.value,
            skip_checks=True,
            nstep=SUBSTEPS,
            state=physics,
            sensordata=sensors,
        )
        self._physics[rows], self._sensors[rows], self._rest_point_m[rows] = physics[:, -1], sensors, rest_point_m
        return self._state()

    def _state(self) -> PlantState:
        fingertip_m = rotate(self._physics[:, FINGER], self._axes_rad)
        return plant_state(self._physics[:, BOX].copy(), np.zeros(len(fingertip_m)), fingertip_m, self._sensors)


def _set_spring(model: mujoco.MjModel, world: World) -> None:
    masses_kg = np.array(world.apparent_masses_kg)
    if world.osc_kp_per_s2 is None:
        stiffness_n_per_m = np.full(2, world.stiffness_n_per_m)
        model.dof_damping[FINGER_JOINTS] = scene.damping_n_s_per_m(world.stiffness_n_per_m, masses_kg)
    else:
        stiffness_n_per_m = world.osc_kp_per_s2 * masses_kg
        model.dof_damping[FINGER_JOINTS] = 2 * math.sqrt(world.osc_kp_per_s2) * masses_kg
    cos, sin = math.cos(world.mass_axes_rad), math.sin(world.mass_axes_rad)
    model.jnt_axis[FINGER_JOINTS] = (0, cos, sin), (0, -sin, cos)
    model.dof_armature[FINGER_JOINTS] = masses_kg - scene.FINGER_MASS_KG
    model.actuator_gainprm[:, 0] = stiffness_n_per_m
    model.actuator_biasprm[:, 1] = -stiffness_n_per_m
