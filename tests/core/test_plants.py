from dataclasses import replace

import numpy as np
import pytest

from pivotcore.geometry import FINGER_AXIS
from pivotcore.simulation.arm_plant import ArmPlant
from pivotcore.simulation.fast_plant import FastPlant
from pivotcore.simulation.sensors import SimulatedSensors
from pivotcore.specs.task import Task
from pivotcore.specs.world import draw_world
from pivotcore.trials.loop import WAIT_STEPS, run_episodes

from .conftest import PressAndLift

ROW = np.arange(1)
both_plants = pytest.mark.parametrize("plant_type", [FastPlant, ArmPlant])


def nominal(task, **changes):
    return replace(draw_world(task, np.random.default_rng(0)), **changes)


def exact_task(**values):
    return Task.parse({"name": "Box", "randomise": False, **values})


def hold(plant, world, offset_m, steps):
    plant.reset(ROW, [world])
    return [plant.step(np.array([offset_m])) for _ in range(steps)]


def episode(task, plant_type, controller, **changes):
    sensors = SimulatedSensors(task, 1, np.random.default_rng(0))
    return run_episodes(task, [nominal(task, **changes)], plant_type(task, 1), sensors, controller)[0]


@both_plants
def test_pressing_gives_stiffness_times_offset_and_never_more_than_the_limit(plant_type):
    task = exact_task()
    plant = plant_type(task, 1)
    assert hold(plant, nominal(task), [-0.005, 0], 50)[-1].force_n[0] == pytest.approx([-7.5, 0], abs=0.4)
    assert hold(plant, nominal(task), [-0.5, 0], 30)[-1].mean_force_n[0] == pytest.approx(18, abs=0.5)


@both_plants
@pytest.mark.parametrize("friction", [0.1, 0.35])
def test_sliding_takes_the_pairs_own_friction(plant_type, friction):
    task = exact_task()
    world = nominal(task, mass_kg=0.8, table_friction=friction, gap_m=0.035)
    sliding = [state for state in hold(plant_type(task, 1), world, [-0.004, 0], 60) if 0.085 < state.pose[0, 0] < 0.105]
    push_n, lift_n = np.mean([state.force_n[0] for state in sliding], axis=0)
    assert -push_n == pytest.approx(friction * (0.8 * 9.81 - lift_n), rel=0.1)


@both_plants
@pytest.mark.parametrize("skill", ["pivot-wall", "pivot-free"])
def test_a_plain_rule_stands_the_box_up_cleanly(plant_type, skill):
    task = exact_task(skill=skill)
    trace = episode(task, plant_type, PressAndLift(task), wall_friction=0.1)
    assert trace.outcome.cause is None
    assert trace.states.pose[-1, 1] == pytest.approx(0.08, abs=0.002)
    stop = len(trace.commands.stop) - 1
    assert trace.states.fingertip_m[-1] - trace.states.fingertip_m[stop] == pytest.approx(0.02 * FINGER_AXIS, abs=0.001)
    assert len(trace.states.pose) > stop + WAIT_STEPS


@both_plants
def test_the_shaft_on_the_wall_is_a_stray_contact_and_the_tip_on_the_table_is_not(plant_type):
    task = exact_task()
    plant = plant_type(task, 1)
    on_table = hold(plant, nominal(task), [0, -0.005], 20)[-1]
    assert on_table.mean_force_n[0] > 5
    assert not on_table.stray_contact[0]
    behind_wall = nominal(task, start_y_m=-0.065, start_z_m=0.2)
    assert hold(plant, behind_wall, [0, -0.005], 50)[-1].stray_contact[0]


def test_a_row_does_not_depend_on_its_neighbours_or_on_the_world_before():
    task, rng = Task(name="Box"), np.random.default_rng(0)
    worlds = [draw_world(task, rng) for _ in range(3)]
    alone = hold(FastPlant(task, 1), worlds[2], [-0.006, 0.001], 40)[-1]
    batch = FastPlant(task, 2, threads=2)
    batch.reset(np.arange(2), worlds[:2])
    batch.step(np.full((2, 2), 0.01))
    batch.reset(np.array([1]), worlds[2:])
    for _ in range(40):
        state = batch.step(np.array([[0, 0.002], [-0.006, 0.001]]))
    assert np.array_equal(state.pose[1], alone.pose[0])


def test_the_papers_raw_gain_does_not_bound_the_force():
    task = exact_task(robot={"osc_kp_per_s2": 5000})
    for plant_type in (FastPlant, ArmPlant):
        assert hold(plant_type(task, 1), nominal(task), [-0.005, 0], 25)[-1].mean_force_n[0] > 40


@pytest.mark.parametrize(
    ("values", "stop_rad", "success", "cause"),
    [
        ({}, 0.5, False, "stopped too early"),
        ({}, -1, False, "never touched the box"),
        ({"limits": {"steps": 60}}, 1.53, False, "ran out of time"),
        ({"limits": {"steps": 100}, "friction": {"finger": 0.05}}, 1.53, False, "slipped"),
        ({"limits": {"force_n": 5}, "robot": {"max_offset_m": 0.012}}, 1.53, True, "over the force limit"),
    ],
)
def test_the_judge_names_why_an_episode_was_not_clean(values, stop_rad, success, cause):
    task = exact_task(**values)
    outcome = episode(task, FastPlant, PressAndLift(task, stop_rad), wall_friction=0.1).outcome
    assert (outcome.success, outcome.clean_success, outcome.cause) == (success, False, cause)
