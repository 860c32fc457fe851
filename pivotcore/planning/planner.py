"""The three stages of contact-implicit trajectory optimisation (CITO), joined."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from pivotcore.geometry import rotate
from pivotcore.planning.contact_stage import build_contact_model, solve_contacts
from pivotcore.planning.finger_stage import build_finger_model, face_forces, finger_candidates
from pivotcore.planning.motion import Motion, read_motion
from pivotcore.planning.outline import FACE_NORMALS, face_depths, tangent
from pivotcore.planning.plans import Model, Plan
from pivotcore.planning.pose_stage import build_pose_model, solve_poses
from pivotcore.planning.problem import Problem
from pivotcore.planning.solvers import Builder, MixedIntegerProgram, NonlinearProgram, Program, Solution
from pivotcore.planning.verify import violations
from pivotcore.specs.task import TIP_RADIUS_M
from pivotcore.trials.interfaces import Floats, Rows


@dataclass(frozen=True)
class Stages:
    steps: int
    dynamic: bool
    poses: Program
    contacts: Program
    finger: Program


def build_stages(
    steps: int, model: Model, nonlinear: Callable[[Builder], Program], mixed_integer: Callable[[Builder], Program]
) -> Stages:
    dynamic = model == "dynamic"
    return Stages(
        steps,
        dynamic,
        poses=nonlinear(partial(build_pose_model, steps)),
        contacts=mixed_integer(partial(build_contact_model, steps, dynamic)),
        finger=nonlinear(partial(build_finger_model, steps, dynamic)),
    )


@cache
def compiled_stages(steps: int, model: Model) -> Stages:
    """One set serves every box and barrier, and keeps nothing from one solve to the next. Not for use by threads."""
    return build_stages(steps, model, NonlinearProgram, MixedIntegerProgram)


@dataclass(frozen=True)
class Solved:
    """A plan, with what each stage found, from which a similar problem can start."""

    problem: Problem
    plan: Plan
    faces: Rows
    poses: Solution
    contacts: Solution
    finger: Solution


def solve(stages: Stages, problem: Problem, near: Solved | None = None) -> Solved | None:
    """Equation 1 of the pivoting paper, as its Appendix A splits it. Only a plan that passes the check is returned."""
    path = solve_poses(stages.poses, problem, stages.steps, near.poses if near else None)
    if path is None:
        return None
    pose, poses = path
    motion = read_motion(problem, pose)
    contacts = solve_contacts(stages.contacts, problem, motion, stages.dynamic, near.contacts if near else None)
    if contacts is None:
        return None
    faces = contacts.values["on_face"].argmax(axis=1)
    start = near.finger if near and np.array_equal(faces, near.faces) else None
    for finger in finger_candidates(stages.finger, problem, motion, faces, stages.dynamic, start):
        plan = _in_si_units(problem, motion, faces, finger, stages.dynamic)
        if not violations(problem, plan, stages.dynamic):
            return Solved(problem, plan, faces, poses, contacts, finger)
    return None


class Planner:
    """Plans whole turns, each starting from the most similar problem that it has solved."""

    def __init__(self, stages: Stages) -> None:
        self._stages = stages
        self._solved: list[Solved] = []
        self._traits: list[Floats] = []

    def plan(self, problem: Problem) -> Plan | None:
        traits = _traits(problem)
        near = self._solved[np.linalg.norm(self._traits - traits, axis=1).argmin()] if self._solved else None
        solved = solve(self._stages, problem, near)
        if solved is None:
            return None
        self._solved.append(solved)
        self._traits.append(traits)
        return solved.plan


def _traits(problem: Problem) -> Floats:
    """Coordinates in which problems that lie close have similar solutions."""
    sizes = np.log([problem.length_m, problem.height_m])
    frictions = np.log([problem.table_friction, problem.finger_friction])
    return np.array([*2 * sizes, *frictions, problem.wall_friction])


def _in_si_units(problem: Problem, motion: Motion, faces: Rows, finger: Solution, dynamic: bool) -> Plan:
    pose = motion.pose * [problem.length_m, problem.length_m, 1.0]
    normals = rotate(FACE_NORMALS[faces], pose[:, 2])
    out_m = face_depths(problem)[faces] * problem.length_m + TIP_RADIUS_M
    along_m = finger.values["place"] * problem.length_m
    force, surface_forces = np.zeros_like(normals), np.zeros_like(motion.points)
    if dynamic:
        press, drag = face_forces(problem, finger)
        force = drag[:, None] * tangent(normals) - press[:, None] * normals
        surface_forces = np.sum(finger.values["edge_force"].reshape(-1, 2, 2, 1) * motion.edges, axis=2)
    return Plan(
        pose=pose,
        fingertip_m=pose[:, :2] + out_m[:, None] * normals + along_m[:, None] * tangent(normals),
        force_n=force * problem.weight_n,
        contacts=motion.touching.astype(float),
        surface_points_m=motion.points * problem.length_m,
        surface_forces_n=surface_forces * problem.weight_n,
    )
