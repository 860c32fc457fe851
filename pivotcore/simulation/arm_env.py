"""The pivoting scene as a robosuite environment: a UR5e under its operational-space controller."""

import logging
import xml.etree.ElementTree as ET
from typing import Any

import mujoco
import numpy as np

from pivotcore.geometry import FINGER_AXIS, FINGER_LENGTH_M
from pivotcore.simulation import scene
from pivotcore.specs.task import CONTROL_PERIOD_S, Task
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Floats

# On import, robosuite warns about optional packages that this scene does not use.
logging.getLogger("robosuite_logs").addFilter(lambda record: record.levelno >= logging.ERROR)

from robosuite.controllers import load_composite_controller_config  # noqa: E402
from robosuite.environments.manipulation.manipulation_env import ManipulationEnv  # noqa: E402
from robosuite.models.arenas import EmptyArena  # noqa: E402
from robosuite.models.tasks import ManipulationTask  # noqa: E402

HOLDING_KP_PER_S2 = 2500.0  # keeps the tool in the plane of motion, at its fixed orientation
ELBOW_UP_RAD = np.array([-0.25, -1.4, 2.0, -2.7, -1.5, -1.8])  # where inverse kinematics starts
TIP_SITE, WRIST_SITE = "gripper0_right_grip_site", "gripper0_right_ft_frame"
# Columns are the tool's axes in the world; its z runs from the wrist to the tip.
TOOL_ROTATION = np.array([[1, 0, 0], [0, -FINGER_AXIS[1], -FINGER_AXIS[0]], [0, FINGER_AXIS[0], -FINGER_AXIS[1]]])


class PivotEnv(ManipulationEnv):  # type: ignore[misc]
    """An action is the y, z offset of the fingertip's spring. `readings` holds each physics step's sensor data."""

    def __init__(self, task: Task, base_y_m: float) -> None:
        self._task, self._base_y_m = task, base_y_m
        config = load_composite_controller_config(robot="UR5e")
        config["body_parts"]["right"].update(input_type="absolute", input_ref_frame="world", uncouple_pos_ori=False)
        super().__init__(
            robots="UR5e",
            controller_configs=config,
            gripper_types=None,
            base_types="NullMount",
            initialization_noise=None,
            use_camera_obs=False,
            has_offscreen_renderer=False,
            control_freq=1 / CONTROL_PERIOD_S,
            ignore_done=True,
            hard_reset=False,
            renderer="mujoco",
        )
        self.mj_model, self.mj_data = self.sim.model._model, self.sim.data._data
        self._editor = scene.SceneEditor(self.mj_model)
        self._osc = self.robots[0].part_controllers["right"]
        self._joints = np.array(self._osc.qvel_index)
        self._wrist_axes = self.mj_data.site(WRIST_SITE).xmat.reshape(3, 3)
        self._wrist_force_n = self.mj_data.sensor("gripper0_right_force_ee").data
        self._tool_weight_n = self.mj_model.body_subtreemass[self.mj_model.site(WRIST_SITE).bodyid] * [0, 0, 9.81]
        self.tip_m = self.mj_data.site(TIP_SITE).xpos
        self.readings = np.zeros((round(CONTROL_PERIOD_S / self.model_timestep), scene.FORCE.stop))

    def begin(self, world: World) -> None:
        """Start an episode in this world."""
        self._world = world
        self._editor.apply(self.mj_model, world)
        mujoco.mj_resetData(self.mj_model, self.mj_data)
        self.mj_data.joint("box").qpos[:3] = 0, world.gap_m + world.length_m / 2, world.height_m / 2
        self._place_tip(np.array([0, world.start_y_m, world.start_z_m]))
        self._osc.update_initial_joints(self.mj_data.qpos[self._joints])
        self._osc.goal_ori = TOOL_ROTATION
        self._osc.kp = np.full(6, world.osc_kp_per_s2 or HOLDING_KP_PER_S2)
        self._osc.kd = 2 * np.sqrt(self._osc.kp)
        if world.osc_kp_per_s2 is None:
            self._osc.kd[1:3] = 0  # `_goal_m` supplies the damping in the plane
        self.readings[:] = 0

    def reward(self, action: Any = None) -> float:
        return 0.0  # rewards are computed for whole batches, in `learning.rewards`

    def _load_model(self) -> None:
        super()._load_model()
        robot = self.robots[0].robot_model
        robot.set_base_xpos([0, self._base_y_m, 0])
        robot.set_base_ori([0, 0, -np.pi / 2])
        self.model = ManipulationTask(EmptyArena(), robot)
        self.model.worldbody.find("geom[@name='floor']").attrib.update(contype="0", conaffinity="0")
        self.model.worldbody.extend(_elements(scene.surroundings_xml(self._task, '<freejoint name="box"/>')))
        self.model.worldbody.append(ET.Element("camera", name="cell"))
        tool = self.model.worldbody.find(".//body[@name='gripper0_right_eef']")
        tool.set("pos", f"0 0 {FINGER_LENGTH_M}")
        tool.extend(_elements(scene.finger_xml(np.array([0.0, 0.0, -1.0]))))
        self.model.contact.extend(_elements(scene.pairs_xml()))
        self.model.sensor[:0] = _elements(scene.sensors_xml(robot.root_body))
        self.model.root.find("option").append(ET.Element("flag", midphase="disable"))  # the box's size changes
        self.model.root.find("size").attrib = {"memory": "4M"}

    def _setup_observables(self) -> dict[str, Any]:
        return {}  # observations are built in one place for all plants, by `simulation.sensors`

    def _pre_action(self, action: Floats, policy_step: bool = False) -> None:
        self._osc.update()
        if policy_step:
            self._rest_point_m, self._substep = self.tip_m[1:] + action, 0
            self._set_spring()
        self._osc.goal_pos = np.array([0, *self._goal_m()])
        self.mj_data.ctrl[:] = self._osc.run_controller()  # MuJoCo holds each motor to its torque limit

    def _update_observables(self, force: bool = False) -> None:
        """robosuite calls this after each physics step."""
        reading = self.readings[self._substep]
        reading[: scene.FORCE.start] = self.mj_data.sensordata[: scene.FORCE.start]
        reading[scene.FORCE] = self._wrist_axes @ self._wrist_force_n - self._tool_weight_n
        self._substep += 1

    def _set_spring(self) -> None:
        """The OSC's gains are accelerations, so a stiffness in N/m is divided by the arm's apparent mass."""
        jacobian = self._osc.J_pos[1:]
        inverse_mass_per_kg = jacobian @ np.linalg.solve(self._osc.mass_matrix, jacobian.T)
        stiffness_n_per_m, masses_kg = self._world.stiffness_n_per_m, 1 / np.linalg.eigvalsh(inverse_mass_per_kg)
        self._spring_per_s2 = stiffness_n_per_m * inverse_mass_per_kg
        self._damper_per_s = scene.damping_n_s_per_m(stiffness_n_per_m, masses_kg) * inverse_mass_per_kg

    def _goal_m(self) -> Floats:
        if self._world.osc_kp_per_s2 is not None:
            return np.asarray(self._rest_point_m)
        tip_m, speed_m_per_s = self.tip_m[1:], self._osc.ref_pos_vel[1:]
        acceleration = self._spring_per_s2 @ (self._rest_point_m - tip_m) - self._damper_per_s @ speed_m_per_s
        return np.asarray(tip_m + acceleration / HOLDING_KP_PER_S2)

    def _place_tip(self, target_m: Floats) -> None:
        """Newton's method on the tool's pose."""
        model, data, site = self.mj_model, self.mj_data, self.mj_data.site(TIP_SITE)
        data.qpos[self._joints] = ELBOW_UP_RAD
        jacobian = np.zeros((6, model.nv))
        for _ in range(100):
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            turn_rad = np.cross(site.xmat.reshape(3, 3).T, TOOL_ROTATION.T).sum(axis=0) / 2
            error = np.concatenate([target_m - site.xpos, turn_rad])
            if np.abs(error).max() < 1e-7:
                return
            mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], site.id)
            data.qpos[self._joints] += np.clip(np.linalg.solve(jacobian[:, self._joints], error), -0.3, 0.3)
        raise RuntimeError(f"The UR5e cannot reach the fingertip's start at {target_m} m")


def _elements(xml: str) -> list[ET.Element]:
    return list(ET.fromstring(f"<parent>{xml}</parent>"))
