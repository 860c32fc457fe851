"""robosuite's Panda, a table and one object, as MuJoCo models."""

import copy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from pivotcore.rearrange.convex import convex_piece
from pivotcore.rearrange.kinematics import HAND_IN_LINK_7, TORQUE_LIMITS_NM
from pivotcore.rearrange.poses import moved
from pivotcore.rearrange.shapes import HULL_VERTICES, Shape
from pivotcore.rearrange.worlds import Body
from pivotcore.trials.interfaces import Floats

TIMESTEP_S = 0.0125
# CORN's, identified on a real Panda.
JOINT_DAMPING = 2.12, 2.3, 1.29, 2.8, 0.291, 0.3, 0.46
JOINT_ARMATURE = 0.192, 0.54, 0.128, 0.172, 0.15, 0.08, 0.06
LINK_FRICTION = 0.35
LINK_VERTICES = 28
FINGERS_IN_HAND_M = 0.0584
# The link that carries each of `arm_pieces`. Those before FIRST_TOUCHING cannot reach the table or the object.
PIECE_LINKS = np.array([0, 1, 2, 3, 4, 5, 6, 6, 6])
FIRST_TOUCHING = 4
CONTACT_RAD_PER_S = 30.0  # how fast a contact undoes an overlap; much faster, and it throws the object
CONTACT_HARDNESS = "0.98 0.995 0.001"  # MuJoCo's solimp; by default a finger sinks millimetres into a light object
OVERLAP_BOUNCE = 0.08  # the restitution that undoing the overlap adds, as measured by dropping a box
COMPILED_RADIUS_M = 0.075
_TABLE, _ARM, _PIECES = 1, 2, 4  # bits of contype
FOOT_RADIUS_M = 1e-4


def _assets() -> Path:
    """Found without importing robosuite, which takes a second and wants a display library."""
    package = find_spec("robosuite")
    assert package is not None
    assert package.submodule_search_locations
    return Path(package.submodule_search_locations[0], "models", "assets")


@cache
def arm_pieces() -> list[trimesh.Trimesh]:
    """The seven links, the hand, and its two closed fingers as one piece; each in the frame of its link."""

    def vertices(path: str) -> Floats:
        return np.asarray(trimesh.load_mesh(_assets() / path).vertices)

    hand, finger = (vertices(f"grippers/meshes/panda_gripper/{name}.stl") for name in ("hand", "finger"))
    fingers = np.concatenate([finger, finger * (-1, -1, 1)]) + np.array([0, 0, FINGERS_IN_HAND_M])
    links = [vertices(f"robots/panda/meshes/link{number}.stl") for number in range(1, 8)]
    parts = [*links, moved(HAND_IN_LINK_7, hand), moved(HAND_IN_LINK_7, fingers)]
    return [convex_piece(part, LINK_VERTICES) for part in parts]


def _numbers(values: Floats) -> str:
    return " ".join(f"{value:.7g}" for value in np.ravel(values))


@cache
def _arm_xml() -> str:
    base = ElementTree.parse(_assets() / "robots/panda/robot.xml").getroot().find("worldbody/body")
    assert base is not None
    bodies = {body.get("name"): body for body in base.iter("body")}
    for body in bodies.values():
        body[:] = [child for child in body if child.tag in ("body", "joint", "inertial")]
    for joint, damping, armature, limit_nm in zip(
        base.iter("joint"), JOINT_DAMPING, JOINT_ARMATURE, TORQUE_LIMITS_NM, strict=True
    ):
        joint.attrib |= {"damping": f"{damping}", "armature": f"{armature}"}
        joint.set("actuatorfrcrange", f"{-limit_nm} {limit_nm}")
    for body in bodies.values():
        body.set("gravcomp", "1")
    for number in range(FIRST_TOUCHING, len(PIECE_LINKS)):
        attributes = {"name": f"arm{number}", "mesh": f"arm{number}", "class": "arm"}
        ElementTree.SubElement(bodies[f"link{PIECE_LINKS[number] + 1}"], "geom", attributes)
    return ElementTree.tostring(base, encoding="unicode")


def _actuators_xml() -> str:
    """Three per joint, whose torques are u, -u q and -u dq/dt. So gains are controls, and change with no new model."""
    gains = 'gainprm="1"', 'gaintype="affine" gainprm="0 -1 0"', 'gaintype="affine" gainprm="0 0 -1"'
    return "".join(f'<general joint="joint{joint}" {gain}/>' for gain in gains for joint in range(1, 8))


def compile_model(shape: Shape, piece_slots: int) -> mujoco.MjModel:
    """Models that share an `MjData` need the same number of geoms, so spare slots hold ones that touch nothing."""
    meshes = {f"arm{n}": np.asarray(own.vertices) for n, own in enumerate(arm_pieces()) if n >= FIRST_TOUCHING}
    meshes |= {f"piece{n}": piece.vertices * COMPILED_RADIUS_M for n, piece in enumerate(shape.pieces)}
    pieces = "".join(f'<geom mesh="piece{n}" contype="{_PIECES}"/>' for n in range(len(shape.pieces)))
    pieces += '<geom type="sphere" size="1e-3"/>' * (piece_slots - len(shape.pieces))
    # The table meets a foot at each vertex of the hull. A mesh gets three contacts at most, and so never lies still.
    feet = "".join(
        f'<geom class="foot" pos="{_numbers(vertex * COMPILED_RADIUS_M)}" conaffinity="{_TABLE}"/>'
        for vertex in shape.hull.vertices
    )
    feet += '<geom class="foot"/>' * (HULL_VERTICES - len(shape.hull.vertices))
    principal, axes = np.linalg.eigh(shape.inertia)
    quaternion = Rotation.from_matrix(axes * np.linalg.det(axes)).as_quat(scalar_first=True)
    return mujoco.MjModel.from_xml_string(f"""
    <mujoco>
      <compiler angle="radian"/>
      <option timestep="{TIMESTEP_S}" integrator="implicitfast" cone="elliptic" tolerance="1e-5" ccd_tolerance="1e-5">
        <flag midphase="disable" island="disable" multiccd="disable"/>
      </option>
      <size memory="512K"/>
      <visual><global bvactive="false"/></visual>
      <default>
        <geom type="mesh" contype="0" conaffinity="0" solref="{_numbers(_solref(0))}" solimp="{CONTACT_HARDNESS}"/>
        <default class="arm">
          <geom contype="{_ARM}" conaffinity="{_PIECES | _TABLE}" priority="1" friction="{LINK_FRICTION}"/>
        </default>
        <default class="foot"><geom type="sphere" size="{FOOT_RADIUS_M}" mass="0"/></default>
      </default>
      <asset>{"".join(f'<mesh name="{name}" vertex="{_numbers(own)}"/>' for name, own in meshes.items())}</asset>
      <worldbody>
        <geom name="table" type="plane" size="2 2 0.1" contype="{_TABLE}" priority="2"/>
        {_arm_xml()}
        <body name="object">
          <freejoint align="false"/>
          <inertial pos="{_numbers(shape.mass_centre * COMPILED_RADIUS_M)}" quat="{_numbers(quaternion)}" mass="1"
                    diaginertia="{_numbers(principal * COMPILED_RADIUS_M**2)}"/>
          {pieces}
          <body>{feet}</body>
        </body>
      </worldbody>
      <actuator>{_actuators_xml()}</actuator>
      <sensor><contact subtree1="link1" data="force" reduce="netforce"/></sensor>
    </mujoco>""")


def model_for(body: Body, compiled: mujoco.MjModel, scratch: mujoco.MjData) -> mujoco.MjModel:
    """A copy with the body's size and physics, which is far quicker than compiling it again."""
    model, scale = copy.copy(compiled), body.radius_m / COMPILED_RADIUS_M
    own, table = model.body("object"), model.geom("table")
    first_geom = own.geomadr[0]
    model.mesh_vert[model.mesh_vertadr[model.geom_dataid[first_geom]] :] *= scale
    for lengths in (model.geom_pos, model.geom_size, model.geom_aabb, model.geom_rbound):
        lengths[first_geom:] *= scale
    own.ipos *= scale
    own.mass = body.mass_kg
    own.inertia *= body.mass_kg * scale**2
    table.friction[0], table.solref = body.table_friction, _solref(body.restitution)
    model.geom_friction[first_geom - 1, 0] = body.finger_friction
    mujoco.mj_setConst(model, scratch)
    return model


def _solref(restitution: float) -> Floats:
    """MuJoCo has no restitution, so this damping turns back that share of an impact's speed in one step. A spring that
    is damped less bounces too, but leaves objects rattling for ever."""
    return np.array([-(CONTACT_RAD_PER_S**2), -(1 + restitution - OVERLAP_BOUNCE) / TIMESTEP_S])
