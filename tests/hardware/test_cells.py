"""Cell files, and whether a controller suits a cell."""

import pytest

from pivotcore.specs.cell import Cell
from pivotcore.specs.errors import InputError
from pivotcore.specs.stored import RunRecord
from pivotcore.specs.task import Task
from pivotcore.trials.fitness import fitness_checks

from .parts import TASK, cell_values, setup_of

REAL = {"driver": "melfa", "address": "127.0.0.1", "stiffness_by": "controller", "wall_m": [0, 0, 0], "wall_yaw_deg": 0}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"robot.driver": "melfa"}, "address, stiffness_by, wall_m, wall_yaw_deg must be given"),
        ({"robot": REAL, "robot.address": "robot.local"}, "robot.address"),
        ({"robot": REAL, "robot.address": "255.255.255.255"}, "not the address of one machine"),
        ({"robot.address": "127.0.0.1"}, "is simulated and takes none"),
        ({"robot.stiffness_by": "both"}, "robot.stiffness_by"),
        ({"robot.force_axes": "x -x z"}, "each of x, y and z"),
        ({"tool.offset_m": [0, 0, 160]}, "millimetres"),
        ({"limits.speed_m_per_s": 250}, "limits.speed_m_per_s"),
        ({"robot.force_axes": "y, -x, z"}, "with spaces between"),
        ({"robot.driver": "melfa_emulator"}, "write it as melfa-emulator"),
        ({"robot.wall_m": [620, 0, 40]}, "millimetres"),
        ({"name": "Bench 1"}, "as in bench-1"),
        ({"limits.force_n": float("nan")}, "limits.force_n"),
        ({"limits.forse_n": 10}, "limits.forse_n: unknown key"),
        ({"limits.home_m": [0, 0, 1]}, "inside the workspace"),
        ({"name": "a,training"}, "name"),
        ({"format_version": 2}, "format_version"),
    ],
)
def test_a_bad_cell_is_refused_by_field(overrides, message):
    with pytest.raises(InputError, match=message):
        Cell.parse(
            cell_values({key: dict(value) if isinstance(value, dict) else value for key, value in overrides.items()})
        )


def test_a_calibration_lapses_with_the_tool_but_not_with_the_limits():
    digests = [
        Cell.parse(cell_values(each)).setup_digest
        for each in ({}, {"limits.force_n": 9}, {"tool.offset_m": [0, 0, 0.2]})
    ]
    assert digests[0] == digests[1] != digests[2]


@pytest.fixture
def inputs(tmp_path):
    judged = {"controller": "student", "plant": "arm", "peak_force_p95_n": 14.0}
    for kind, summary in {"student": {}, "evaluation": judged}.items():
        (tmp_path / kind).mkdir()
        RunRecord(kind=kind, task=TASK, config={}, versions={}, summary=summary).write(tmp_path / kind / "run.json")
    return {kind: tmp_path / kind for kind in ("student", "evaluation")}


def failures(setup, camera_m=(-0.68, 0.15, 0.22), **changes):
    checks = fitness_checks(setup.model_copy(update=changes), camera_m)
    return " ".join(check.detail for check in checks if not check.passed)


def test_a_policy_must_fit_the_object_the_cell_and_the_camera(inputs):
    student = setup_of({"robot": REAL}, "student").model_copy(update={"inputs": inputs})
    assert failures(student) == ""
    assert "object.mass_kg" in failures(student, task=Task.parse({"name": "Heavy", "object": {"mass_kg": 0.9}}))
    assert "skill" in failures(student, task=Task(name="Free", skill="pivot-free"))
    assert "The camera is at" in failures(student, camera_m=(0.9, 0.13, 0.2))
    assert "Evaluate the student" in failures(student, inputs={"student": inputs["student"]})
    assert "14.0 N in evaluation" in failures(setup_of({"limits.force_n": 12}, "student"), inputs=inputs)
    assert "stiffness_n_per_m" in failures(setup_of({"robot.stiffness_n_per_m": 1000}))
    assert "18.0 N at its longest command" in failures(setup_of({"limits.force_n": 15}))


def test_pivot_free_needs_a_grippy_surface():
    task = Task(name="Free", skill="pivot-free")
    assert "surface.grippy" in failures(setup_of({"robot": REAL}, task=task))
    assert failures(setup_of({"robot": REAL, "surface.grippy": True}, task=task)) == ""
