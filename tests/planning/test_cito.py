import math

import casadi
import numpy as np
import pyomo.core as pyo
import pytest

from pivotcore.geometry import rotate, to_box_frame
from pivotcore.planning.finger_stage import build_finger_model
from pivotcore.planning.outline import FACES
from pivotcore.planning.pose_stage import build_pose_model
from pivotcore.planning.symbolic import Translation
from pivotcore.specs.task import TIP_RADIUS_M


@pytest.mark.parametrize(
    ("barrier", "table_friction", "final_y_m"), [("wall", 0.25, 0.025), ("lip", 0.25, -0.025), ("none", 0.9, -0.025)]
)
def test_stands_the_box_up(plan_for, barrier, table_friction, final_y_m):
    plan = plan_for(barrier=barrier, table_friction=table_friction)[1].plan
    assert plan.pose[0] == pytest.approx([0.08, 0.025, 0])
    assert plan.pose[-1] == pytest.approx([final_y_m, 0.08, math.pi / 2])
    assert np.all(np.diff(plan.pose[:, 2]) > 0)
    assert np.all(plan.contacts == [1, barrier != "none"])


def test_finger_supplies_the_weights_moment_about_the_pivot(plan_for):
    problem, solved = plan_for(barrier="lip")
    plan = solved.plan
    y_m, z_m = (plan.fingertip_m - rotate(np.array([TIP_RADIUS_M, 0]), plan.pose[:, 2])).T
    moment_nm = y_m * plan.force_n[:, 1] - z_m * plan.force_n[:, 0]
    assert moment_nm == pytest.approx(problem.weight_n * plan.pose[:, 0], abs=1e-6)


def test_a_real_finger_could_follow_the_plan(plan_for):
    problem, solved = plan_for()
    plan = solved.plan
    out_m, place_m = to_box_frame(plan.fingertip_m, plan.pose).T
    push_n, drag_n = rotate(plan.force_n, -plan.pose[:, 2]).T
    assert out_m == pytest.approx(0.08 + TIP_RADIUS_M)
    assert np.abs(place_m).max() < 0.025 - 0.01
    assert np.diff(place_m) == pytest.approx(-TIP_RADIUS_M * np.diff(plan.pose[:, 2]), abs=2e-4)  # it rolls
    assert np.all(np.abs(drag_n) <= 0.8 * problem.finger_friction * np.maximum(-push_n, 0.2))
    assert plan.peak_force_n < 1.2 * problem.weight_n


def test_least_table_friction_matches_statics_by_hand(plan_for):
    # Just before it stands, the table's friction holds the box back against its weight, 25 mm from the pivot, and
    # against the largest press of 10 weights, 5 mm from it. The finger pulls 160 mm above the table.
    least = (25 + 10 * 5) / 160 / (1 + 10)
    assert plan_for(table_friction=0.98 * least)[1] is None
    assert plan_for(table_friction=1.02 * least)[1] is not None


def test_chooses_another_face_when_the_far_end_cannot_do_it(plan_for):
    steep = {"barrier": "none", "table_friction": 0.075, "turn_rad": (math.radians(65), math.radians(70))}
    solved = plan_for(finger_friction=0.01, **steep)[1]
    assert {FACES[face] for face in solved.faces} == {"bottom"}


def test_keeps_within_a_tight_force_limit(plan_for):
    free_n = plan_for()[1].plan.peak_force_n
    assert plan_for(force_limit_n=0.9 * free_n)[1].plan.peak_force_n == pytest.approx(0.9 * free_n, rel=1e-3)
    assert plan_for(force_limit_n=0.4 * free_n)[1] is None


def test_kinematic_plan_ignores_friction_and_has_no_force(plan_for):
    assert plan_for(finger_friction=0.01)[1] is None
    plan = plan_for("kinematic", finger_friction=0.01)[1].plan
    assert plan.pose == pytest.approx(plan_for()[1].plan.pose)
    assert not plan.force_n.any()


@pytest.mark.parametrize("build", [lambda: build_pose_model(4), lambda: build_finger_model(4, dynamic=True)])
def test_translation_evaluates_as_pyomo_does(build):
    model, rng = build(), np.random.default_rng(0)
    translation = Translation(model)
    x, p = (rng.uniform(0.5, 1.5, symbols.numel()) for symbols in (translation.x, translation.p))
    for entry, value in zip(translation.parameters.entries + translation.variables.entries, [*p, *x], strict=True):
        entry.value = float(value)
    cost, rows = casadi.Function("model", [translation.x, translation.p], [translation.f, translation.g])(x, p)
    assert float(cost) == pytest.approx(pyo.value(model.cost))
    assert rows.full().ravel() == pytest.approx([row() for row in model.component_data_objects(pyo.Constraint)])
