"""Each corruption breaks one condition and keeps the others, so a check that lost that condition would pass it."""

from dataclasses import replace

import numpy as np
import pytest

from pivotcore.planning.verify import violations


@pytest.fixture(params=["wall", "lip"])
def planned(request, plan_for):
    problem, solved = plan_for(barrier=request.param)
    return problem, solved.plan


def along_length(plan):
    return np.column_stack([np.cos(plan.pose[:, 2]), np.sin(plan.pose[:, 2])])


def test_accepts_a_true_plan(planned):
    assert violations(*planned) == []


def test_rejects_unbalanced_forces(planned):
    problem, plan = planned
    assert violations(replace(problem, mass_kg=problem.mass_kg * 1.02), plan) == ["balance"]


def test_rejects_an_unbalanced_moment(planned):
    problem, plan = planned
    up_the_face_m = 0.002 * along_length(plan)[:, ::-1] * [-1, 1]
    assert violations(problem, replace(plan, fingertip_m=plan.fingertip_m + up_the_face_m)) == ["balance"]


@pytest.mark.parametrize("field", ["finger_friction", "table_friction"])
def test_rejects_a_force_outside_its_cone(planned, field):
    problem, plan = planned
    assert violations(replace(problem, **{field: 0.02}), plan) == ["friction cone"]


def test_rejects_a_pulling_finger(planned):
    problem, plan = planned
    assert "friction cone" in violations(problem, replace(plan, force_n=-plan.force_n))


def test_rejects_force_across_a_gap(planned):
    problem, plan = planned
    hovering = replace(plan, fingertip_m=plan.fingertip_m + 0.001 * along_length(plan))
    assert violations(problem, hovering) == ["complementarity"]


def test_rejects_force_from_a_barrier_that_is_not_there(planned):
    problem, plan = planned
    assert "complementarity" in violations(replace(problem, barrier="none"), plan)


@pytest.mark.parametrize("field", ["table_friction", "wall_friction"])
def test_rejects_a_box_that_slides_inside_its_cone(plan_for, field):
    problem, solved = plan_for()
    assert violations(replace(problem, **{field: 0.5}), solved.plan) == ["complementarity"]


def test_rejects_a_finger_that_slips_inside_its_cone(planned):
    problem, plan = planned
    fingertip_m = plan.fingertip_m.copy()
    fingertip_m[0, 1] += 5e-5  # too little to upset the balance
    assert violations(problem, replace(plan, fingertip_m=fingertip_m)) == ["complementarity"]


@pytest.mark.parametrize("shift_m", [(-0.001, 0.0), (0.0, -0.001)], ids=["barrier", "table"])
def test_rejects_a_box_inside_a_surface(planned, shift_m):
    problem, plan = planned
    sunk = replace(plan, pose=plan.pose + np.append(shift_m, 0), fingertip_m=plan.fingertip_m + shift_m)
    assert violations(problem, sunk, dynamic=False) == ["penetration"]


def test_rejects_a_fingertip_inside_the_box(planned):
    problem, plan = planned
    sunk = replace(plan, fingertip_m=plan.fingertip_m - 0.001 * along_length(plan))
    assert violations(problem, sunk) == ["penetration"]


def test_rejects_a_fingertip_inside_the_table(planned):
    problem, plan = planned
    fingertip_m = plan.fingertip_m.copy()
    fingertip_m[0, 1] = 0.005
    assert violations(problem, replace(plan, fingertip_m=fingertip_m), dynamic=False) == ["penetration"]


def test_rejects_a_shaft_that_would_pass_through_the_box(planned):
    problem, plan = planned
    fingertip_m = plan.fingertip_m.copy()
    fingertip_m[10] = plan.pose[10, :2] + 0.034 * along_length(plan)[10, ::-1] * [1, -1]  # under the raised box
    assert violations(problem, replace(plan, fingertip_m=fingertip_m), dynamic=False) == ["reach"]


def test_rejects_force_over_the_limit(planned):
    problem, plan = planned
    assert violations(replace(problem, force_limit_n=0.9 * plan.peak_force_n), plan) == ["force limit"]


def test_rejects_a_number_that_is_not_finite(planned):
    problem, plan = planned
    assert violations(problem, replace(plan, force_n=plan.force_n * np.nan)) == ["not finite"]
