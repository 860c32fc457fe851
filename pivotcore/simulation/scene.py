"""The table, wall or lip, box and finger in MuJoCo, shared by both plants."""

import math

import mujoco
import numpy as np

from pivotcore.geometry import FINGER_LENGTH_M, SHAFT_RADIUS_M
from pivotcore.specs.task import TIP_RADIUS_M, Task
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Floats

FINGER_MASS_KG = 0.05
WALL_THICKNESS_M = 0.05
LIP_THICKNESS_M = 0.002

# MuJoCo scales a contact's stiffness by the masses that meet, so a finger would sink into a light box. With this fixed
# inverse mass, a contact point has about 40 kN/m against the table or wall and the rubber tip about 20 kN/m.
CONTACT_INVERSE_MASS_PER_KG = 5.0
CONTACT = 'solref="0.01 1" solimp="0.95 0.95 0.001"'

# The first columns of `sensordata`.
TIP_CONTACTS, TIP_ON_BOX, ROBOT_CONTACTS, FORCE = 0, 1, 2, slice(3, 6)


def damping_n_s_per_m(stiffness_n_per_m: float, apparent_masses_kg: Floats) -> float:
    """Critical for the mean mass, and the same in every direction. Damping each axis critically would couple y and z,
    so that lifting the box would also squeeze it."""
    return 2 * math.sqrt(stiffness_n_per_m * apparent_masses_kg.mean())


def surroundings_xml(task: Task, box_joints: str) -> str:
    """Children of <worldbody>. With no lip, the barrier lies buried in the table."""
    thickness_m = WALL_THICKNESS_M if task.skill == "pivot-wall" else LIP_THICKNESS_M
    top_m, half_height_m = task.barrier_height_m or -0.01, 0.1
    return f"""
    <geom name="table" type="plane" size="2 2 0.1" {CONTACT}/>
    <geom name="barrier" type="box" size="0.25 {thickness_m / 2} {half_height_m}"
          pos="0 {-thickness_m / 2} {top_m - half_height_m}" {CONTACT}/>
    <body name="box">
      {box_joints}
      <inertial pos="0 0 0" mass="0.1" diaginertia="1e-4 1e-4 1e-4"/>
      <geom name="box" type="box" size="0.04 0.08 0.025" {CONTACT}/>
    </body>"""


def finger_xml(to_wrist: Floats, joints: str = "") -> str:
    """A body whose origin is the tip's centre. `to_wrist` is the shaft's direction in the parent's frame."""
    shaft_ends = " ".join(str(value) for value in (*to_wrist * TIP_RADIUS_M, *to_wrist * FINGER_LENGTH_M))
    return f"""
    <body name="finger" gravcomp="{int(bool(joints))}">
      {joints}
      <inertial pos="0 0 0" mass="{FINGER_MASS_KG}" diaginertia="1e-5 1e-5 1e-5"/>
      <geom name="tip" type="sphere" size="{TIP_RADIUS_M}" {CONTACT}/>
      <geom name="shaft" type="capsule" size="{SHAFT_RADIUS_M}" fromto="{shaft_ends}" {CONTACT}/>
    </body>"""


def pairs_xml() -> str:
    """Children of <contact>. Without pairs, MuJoCo takes the larger friction of two geoms."""
    return "".join(f'<pair name="{other}" geom1="{other}" geom2="box" {CONTACT}/>' for other in _FRICTIONS)


def sensors_xml(robot_body: str) -> str:
    """The first children of <sensor>; each plant adds its force sensor after them."""
    return f"""
    <contact geom1="tip" data="found"/>
    <contact geom1="tip" geom2="box" data="found"/>
    <contact subtree1="{robot_body}" data="found"/>"""


_FRICTIONS = {"table": "table_friction", "barrier": "wall_friction", "tip": "finger_friction"}


class SceneEditor:
    """Turns a compiled model into another world, which is a hundred times quicker than compiling it again."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._box_geom = model.geom("box").id
        self._box_body = model.body("box").id
        self._finger_body = model.body("finger").id
        self._pairs = {model.pair(name).id: field for name, field in _FRICTIONS.items()}
        self._scratch = mujoco.MjData(model)

    def apply(self, model: mujoco.MjModel, world: World) -> None:
        """Call this after any other change of masses or joints, as it refreshes the constants derived from them."""
        half_m = np.array([world.width_m, world.length_m, world.height_m]) / 2
        model.geom_size[self._box_geom] = model.geom_aabb[self._box_geom, 3:] = half_m
        model.geom_rbound[self._box_geom] = np.sqrt(half_m @ half_m)
        model.body_mass[self._box_body] = world.mass_kg
        model.body_inertia[self._box_body] = world.mass_kg / 3 * (half_m @ half_m - half_m**2)
        for pair, field in self._pairs.items():
            model.pair_friction[pair, :2] = getattr(world, field)
        mujoco.mj_setConst(model, self._scratch)
        model.body_invweight0[[self._box_body, self._finger_body], 0] = CONTACT_INVERSE_MASS_PER_KG
