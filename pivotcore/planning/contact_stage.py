"""Stage 2 (equation 7 of the pivoting paper): a MILP that chooses the finger's face at each knot.

The moment of pressing is place times force. It is a variable of its own here, between the face's ends times the
force. That is exact at each knot, and leaves to stage 3 only how the place moves from knot to knot.
"""

from typing import Any

import numpy as np
import pyomo.core as pyo

from pivotcore.planning.motion import Motion
from pivotcore.planning.outline import FACE_NORMALS, FACES, face_depths
from pivotcore.planning.problem import Problem
from pivotcore.planning.solvers import Program, Solution, parameter
from pivotcore.planning.statics import add_balance, finger_wrench, max_press
from pivotcore.trials.interfaces import Flags, Floats


def build_contact_model(steps: int, dynamic: bool) -> Any:
    model = pyo.ConcreteModel()
    knots, faces = range(steps + 1), range(len(FACES))
    model.reachable = parameter(knots, faces)
    model.on_face = on_face = pyo.Var(
        knots, faces, within=pyo.Binary, bounds=lambda _, t, f: (0, model.reachable[t, f])
    )
    model.stays = stays = pyo.Var(range(steps), faces, bounds=(0, 1))

    model.contact = pyo.ConstraintList()
    for t in knots:
        model.contact.add(sum(on_face[t, f] for f in faces) == 1)
    for t, f in stays:
        model.contact.add(stays[t, f] <= on_face[t, f])
        model.contact.add(stays[t, f] <= on_face[t + 1, f])
    model.face_changes = pyo.Objective(expr=steps - sum(stays.values()))
    if dynamic:
        _add_forces(model, knots, faces)
    return model


def _add_forces(model: Any, knots: range, faces: range) -> None:
    model.lowest_place = parameter(knots, faces)
    model.highest_place = parameter(knots, faces)
    model.depth = parameter(faces)
    model.finger_friction = parameter()
    model.max_press = parameter()
    model.press = press = pyo.Var(knots, faces, within=pyo.NonNegativeReals)
    model.drag = drag = pyo.Var(knots, faces)
    model.press_moment = moment = pyo.Var(knots, faces)

    # The finger can change face only in a step in which the box balances without it. The bound on `press` says so;
    # saying it again where it is known beforehand spares the search from trying a change at every step.
    model.needs_finger = parameter(knots)
    for t in knots[:-1]:
        model.contact.add(sum(model.stays[t, f] for f in faces) >= model.needs_finger[t])
    for t, f in press:
        model.contact.add(press[t, f] <= model.max_press * model.stays[min(t, knots[-2]), f])
        model.contact.add(drag[t, f] <= model.finger_friction * press[t, f])
        model.contact.add(-drag[t, f] <= model.finger_friction * press[t, f])
        model.contact.add(moment[t, f] >= model.lowest_place[t, f] * press[t, f])
        model.contact.add(moment[t, f] <= model.highest_place[t, f] * press[t, f])

    def finger(t: int) -> list[Any]:
        normals = FACE_NORMALS.tolist()
        wrenches = [finger_wrench(normals[f], model.depth[f], press[t, f], drag[t, f], moment[t, f]) for f in faces]
        return [sum(parts) for parts in zip(*wrenches, strict=True)]

    add_balance(model, knots, finger)


def _needs_finger(gravity: Floats, edge_wrench: Floats, edge_usable: Floats) -> Flags:
    """The knots at which no mix of the surfaces' forces, even pulling ones, could carry the box."""
    wrenches = edge_wrench * edge_usable[..., None]
    weight = np.pad(gravity, ((0, 0), (0, 1)))[:, None]
    carried = weight @ np.linalg.pinv(wrenches, rcond=1e-6) @ wrenches
    return np.asarray(np.abs(carried - weight).max(axis=(1, 2)) > 1e-6)


def solve_contacts(
    program: Program, problem: Problem, motion: Motion, dynamic: bool, near: Solution | None
) -> Solution | None:
    """Similar worlds mostly share their faces, so try those of `near` as an LP before searching."""
    parameters: dict[str, Any] = {"reachable": motion.reachable}
    if dynamic:
        balance = motion.balance()
        parameters |= balance | {
            "needs_finger": _needs_finger(**balance),
            "lowest_place": motion.lowest_place,
            "highest_place": motion.highest_place,
            "depth": face_depths(problem),
            "finger_friction": problem.finger_friction,
            "max_press": max_press(problem),
        }
    return (near and program.solve(parameters, near)) or program.solve(parameters)
