import math

import numpy as np
import pytest

from pivotcore.specs.task import Task
from pivotcore.trials.interfaces import PlantState
from pivotcore.trials.judge import judge


def clean_states():
    angles_rad = np.radians([0, 45, 89, 90, 90])
    return PlantState(
        pose=np.column_stack([np.full(5, 0.05), np.full(5, 0.05), angles_rad]),
        sideways_m=np.zeros(5),
        fingertip_m=np.zeros((5, 2)),
        force_n=np.zeros((5, 2)),
        mean_force_n=np.array([0, 19.9, 5, 0, 0]),
        peak_10ms_force_n=np.array([0, 59.9, 5, 0, 0]),
        tip_touching=np.array([0, 1, 1, 0, 0], dtype=bool),
        stray_contact=np.zeros(5, dtype=bool),
    )


def test_an_episode_just_inside_every_limit_is_clean():
    outcome = judge(Task(name="Box"), clean_states(), 2, stopped=True)
    assert (outcome.clean_success, outcome.peak_force_n, outcome.seconds) == (True, 19.9, 0.2)


@pytest.mark.parametrize(
    ("field", "index", "value", "cause"),
    [
        ("mean_force_n", 3, 20.1, "over the force limit"),
        ("peak_10ms_force_n", 1, 60.1, "over the force limit"),
        ("stray_contact", 3, True, "another part of the robot touched something"),
        ("sideways_m", 1, -0.05, "the box left the plane of motion"),
        ("pose", (1, 1), -0.01, "the box left the plane of motion"),
        ("pose", (4, 2), math.radians(84.9), "fell back"),
        ("pose", (4, 2), math.radians(95.1), "overshot"),
        ("tip_touching", 4, True, "the finger still touched the box"),
    ],
)
def test_each_fault_spoils_a_success(field, index, value, cause):
    states = clean_states()
    getattr(states, field)[index] = value
    outcome = judge(Task(name="Box"), states, 2, stopped=True)
    assert (outcome.success, outcome.clean_success, outcome.cause) == (True, False, cause)


def test_a_controller_that_never_stops_is_not_clean():
    assert judge(Task(name="Box"), clean_states(), 4, stopped=False).cause == "stood the box up but never stopped"


@pytest.mark.parametrize(("last_deg", "cause"), [(0, "slipped"), (42, "ran out of time")])
def test_a_box_that_is_lost_on_the_way_up_has_slipped(last_deg, cause):
    states = clean_states()
    states.pose[2:, 2] = math.radians(last_deg)
    assert judge(Task(name="Box"), states, 4, stopped=False).cause == cause
