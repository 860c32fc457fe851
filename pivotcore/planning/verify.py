"""An independent check of a plan, in SI units and the world's frame. It shares no code with the optimiser's model.

Points and forces are complex numbers, y + iz.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pivotcore.geometry import FINGER_TILT_RAD
from pivotcore.planning.plans import Plan
from pivotcore.planning.problem import Problem
from pivotcore.specs.task import TIP_RADIUS_M
from pivotcore.trials.interfaces import Floats

LENGTH_TOLERANCE_M = 1e-5
SLIP_TOLERANCE_M = 1e-6  # in one step
FORCE_TOLERANCE_WEIGHTS = 1e-3

Points = NDArray[np.complexfloating[Any, Any]]


@dataclass(frozen=True)
class Contact:
    point_m: Points
    normal: Points  # into the box
    gap_m: Floats
    slip_m: Floats  # of the box over the other body in each step, along i * normal
    force_n: Points  # on the box
    friction: float


def violations(problem: Problem, plan: Plan, dynamic: bool = True) -> list[str]:
    """The names of the conditions that the plan breaks. A kinematic plan is held only to those without forces."""
    if not all(np.isfinite(array).all() for array in vars(plan).values()):
        return ["not finite"]
    box = _Box(problem, plan)
    finger = _finger_contact(problem, plan, box)
    shaft = 1j * np.exp(-1j * FINGER_TILT_RAD)
    holds = {
        "penetration": _deepest_m(problem, plan, box, finger) <= LENGTH_TOLERANCE_M,
        "reach": np.all((finger.normal / shaft).real <= 0),
    }
    if dynamic:
        contacts = [finger, *_surface_contacts(problem, plan, box)]
        tolerance_n = FORCE_TOLERANCE_WEIGHTS * problem.weight_n
        holds |= {
            "balance": _imbalance_n(problem, box, contacts) <= tolerance_n,
            "friction cone": max(map(_outside_cone_n, contacts)) <= tolerance_n,
            "complementarity": max(map(_uncomplementary_n, contacts)) <= tolerance_n,
            "force limit": plan.peak_force_n <= problem.force_limit_n + tolerance_n,
        }
    return [name for name, held in holds.items() if not held]


def _points(array: Floats) -> Points:
    return np.asarray(array[..., 0] + 1j * array[..., 1])


class _Box:
    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.centre_m = _points(plan.pose)
        self.axis = np.exp(1j * plan.pose[:, 2])
        self._half_m = (problem.length_m / 2, problem.height_m / 2)

    def corners_m(self) -> Points:
        signs = ((-1, -1), (-1, 1), (1, -1), (1, 1))  # the pivot comes first
        return np.array([self.centre_m + self.axis * complex(*np.multiply(s, self._half_m)) for s in signs])

    def nearest_m(self, point_m: Points) -> Points:
        """The point of the solid box that is nearest."""
        own = (point_m - self.centre_m) / self.axis
        length, height = self._half_m
        return np.asarray(
            self.centre_m + self.axis * (own.real.clip(-length, length) + 1j * own.imag.clip(-height, height))
        )

    def travel_m(self, point_m: Points) -> Points:
        """How far the bit of the box that is at each point moves in the next step."""
        carried_m = self.centre_m[1:] + (point_m - self.centre_m)[:-1] * self.axis[1:] / self.axis[:-1]
        return np.asarray(carried_m - point_m[:-1])


def _finger_contact(problem: Problem, plan: Plan, box: _Box) -> Contact:
    tip_m = _points(plan.fingertip_m)
    point_m = box.nearest_m(tip_m)
    normal = np.exp(1j * np.angle(point_m - tip_m))
    # Seen from the box, the tip's centre travels and the tip turns backwards; what is not rolling is slip.
    travel_m = np.diff((tip_m - box.centre_m) / box.axis) / (normal / box.axis)[:-1]
    slip_m = TIP_RADIUS_M * np.diff(plan.pose[:, 2]) - travel_m.imag
    gap_m = np.abs(point_m - tip_m) - TIP_RADIUS_M
    return Contact(point_m, normal, gap_m, slip_m, _points(plan.force_n), problem.finger_friction)


def _surface_contacts(problem: Problem, plan: Plan, box: _Box) -> list[Contact]:
    (table_m, barrier_m), forces_n = _points(plan.surface_points_m).T, _points(plan.surface_forces_n).T
    ones = np.ones_like(box.axis)
    barrier_normal, barrier_gap_m = {
        "wall": (ones, np.abs(barrier_m.real)),
        "lip": (box.axis, np.abs(barrier_m)),
        "none": (ones, np.full(len(ones), np.inf)),
    }[problem.barrier]

    def contact(point_m: Points, normal: Points, gap_m: Floats, force_n: Points, friction: float) -> Contact:
        off_box_m = np.abs(box.nearest_m(point_m) - point_m)
        slip_m = (box.travel_m(point_m) / normal[:-1]).imag
        return Contact(point_m, normal, gap_m + off_box_m, slip_m, force_n, friction)

    return [
        contact(table_m, 1j * ones, np.abs(table_m.imag), forces_n[0], problem.table_friction),
        contact(barrier_m, barrier_normal, barrier_gap_m, forces_n[1], problem.wall_friction),
    ]


def _deepest_m(problem: Problem, plan: Plan, box: _Box, finger: Contact) -> float:
    corners_m, tip_m = box.corners_m(), _points(plan.fingertip_m)
    gaps_m = [corners_m.imag, tip_m.imag - TIP_RADIUS_M, finger.gap_m]
    if problem.barrier == "wall":
        gaps_m += [corners_m.real, tip_m.real - TIP_RADIUS_M]
    elif problem.barrier == "lip":
        gaps_m.append(corners_m[0].real)
    return -float(min(gap_m.min() for gap_m in gaps_m))


def _imbalance_n(problem: Problem, box: _Box, contacts: list[Contact]) -> float:
    force_n = np.sum([contact.force_n for contact in contacts], axis=0) - 1j * problem.weight_n
    moment_nm = np.sum([(np.conj(c.point_m - box.centre_m) * c.force_n).imag for c in contacts], axis=0)
    return float(max(np.abs(force_n).max(), np.abs(moment_nm).max() / problem.length_m))


def _outside_cone_n(contact: Contact) -> float:
    own_n = contact.force_n / contact.normal
    return float(np.maximum(np.abs(own_n.imag) - contact.friction * own_n.real, -own_n.real).max())


def _uncomplementary_n(contact: Contact) -> float:
    """Force across a gap, or friction that is not at its limit against a slip."""
    own_n = contact.force_n / contact.normal
    across_gap_n = np.abs(own_n) * (contact.gap_m > LENGTH_TOLERANCE_M)
    spare_n = (contact.friction * own_n.real[:-1] + np.sign(contact.slip_m) * own_n.imag[:-1]) / (1 + contact.friction)
    return float(max(across_gap_n.max(), (spare_n * (np.abs(contact.slip_m) > SLIP_TOLERANCE_M)).max()))
