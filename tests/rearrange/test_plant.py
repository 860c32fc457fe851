"""The simulated Panda, its objects, and the judgement of an episode."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest
import trimesh

from pivotcore.rearrange.episodes import play
from pivotcore.rearrange.goals import errand_between
from pivotcore.rearrange.interfaces import Command, springs_for
from pivotcore.rearrange.kinematics import HOME_RAD, arm_at
from pivotcore.rearrange.plant import PandaPlant
from pivotcore.rearrange.poses import pose_of, rotation_from, sizes
from pivotcore.rearrange.scene import compile_model
from pivotcore.rearrange.shapes import shape_of
from pivotcore.rearrange.worlds import numbered_world, shape_set
from pivotcore.specs.panda_cell import PandaLimits
from pivotcore.specs.rearrange import RearrangeTask

TASK = RearrangeTask.parse({"name": "Shapes", "object": {"shapes": 11}, "limits": {"steps": 60}})


def worlds_of(count, task=TASK):
    rng = np.random.default_rng(0)
    return [numbered_world(task, number, rng) for number in range(count)]


def command(translation_m, stop=False):
    count = len(translation_m)
    residual = np.hstack([translation_m, np.zeros((count, 3))])
    return Command(residual, np.full((count, 7), 150.0), np.full((count, 7), 1.5), np.full(count, stop))


class Scripted:
    def __init__(self, act):
        self._act = act

    def reset(self, count):
        self.step = -1

    def act(self, observation, active):
        self.step += 1
        return self._act(observation, self.step)


def test_our_kinematics_are_those_of_the_simulated_arm():
    model = compile_model(shape_set(TASK.object.source).shapes[0], 4)
    data, joints_rad = mujoco.MjData(model), HOME_RAD + np.random.default_rng(0).uniform(-0.7, 0.7, 7)
    data.qpos[:7] = joints_rad
    mujoco.mj_forward(model, data)
    arm, jacobian = arm_at(joints_rad[None]), np.zeros((6, model.nv))
    mujoco.mj_jac(model, data, jacobian[:3], jacobian[3:], arm.tip_m[0], model.body("link7").id)
    assert arm.links[0, 6, :3, 3] == pytest.approx(data.body("link7").xpos, abs=1e-6)
    assert arm.jacobian[0] == pytest.approx(jacobian[:, :7], abs=1e-6)


def test_no_command_aims_into_the_table_or_further_than_the_limit():
    arm = arm_at(np.array([[0, 0.55, 0, -2.2, 0, 2.75, 0.8]]))
    aimed_m = arm_at(springs_for(command(np.array([[0, 0, -5.0]])), arm, TASK.robot).targets_rad).tip_m
    assert 0 < aimed_m[0, 2] < arm.tip_m[0, 2] < 0.07
    aimed_m = arm_at(springs_for(command(np.array([[0, 5.0, 0]])), arm, TASK.robot).targets_rad).tip_m
    assert sizes(aimed_m - arm.tip_m)[0] == pytest.approx(TASK.robot.max_translation_m, rel=0.1)


def test_starts_and_goals_are_stable_and_apart_and_half_need_another_face():
    worlds, shapes = worlds_of(44), shape_set(TASK.object.source).shapes
    assert min(np.linalg.norm((world.start - world.goal)[:2, 3]) for world in worlds) >= 0.1
    assert np.mean([world.other_face for world in worlds if shapes[world.body.shape].can_turn_over]) >= 0.5
    assert not any(world.other_face for world in worlds_of(22, TASK.model_copy(update={"goals": "planar"})))
    lying = worlds + [replace(world, start=world.goal) for world in worlds]
    plant = PandaPlant(TASK, len(lying), np.random.default_rng(0))
    plant.reset(np.arange(len(lying)), lying)
    for _ in range(10):
        truth = plant.step(command(np.zeros((len(lying), 3)))).truth
    drift = errand_between(truth.pose, np.array([world.start for world in lying]), truth.bodies.axis)
    assert drift.is_done(0.5).mean() > 0.97


def test_an_object_that_is_left_alone_comes_to_rest_however_it_bounces():
    worlds = [replace(world, body=replace(world.body, restitution=0.2)) for world in worlds_of(33)]
    raised = [replace(world, start=pose_of(np.eye(3), np.array([0, 0, 0.02])) @ world.start) for world in worlds]
    plant = PandaPlant(TASK, len(worlds), np.random.default_rng(0))
    plant.reset(np.arange(len(worlds)), raised)
    for _ in range(30):
        truth = plant.step(command(np.zeros((len(worlds), 3)))).truth
    assert (sizes(truth.velocity[:, 3:]) > 0.2)[~truth.bodies.axis.any(axis=1)].sum() == 0


def test_at_a_joint_s_limit_the_fingertip_still_goes_where_it_is_sent():
    arm, way_m = arm_at(np.array([[0.13, -0.2, -0.41, -2.92, 0.09, 3.12, 0.46]])), np.array([[-0.015, 0, -0.015]])
    aimed_m = arm_at(springs_for(command(way_m), arm, TASK.robot).targets_rad).tip_m
    assert sizes(aimed_m - arm.tip_m - way_m)[0] < 0.006


def test_no_command_turns_a_joint_as_fast_as_a_cell_forbids():
    plant, rng = PandaPlant(TASK, 20, np.random.default_rng(0)), np.random.default_rng(0)
    joints_rad = [plant.reset(np.arange(20), worlds_of(20)).arm.joints_rad]
    spin = replace(command(np.zeros((20, 3))), residual=rng.normal(size=(20, 6)) * (0, 0, 0, 1, 1, 1))
    joints_rad += [plant.step(spin).arm.joints_rad for _ in range(15)]
    assert 1 < np.abs(np.diff(joints_rad, axis=0)).max() / 0.1 < PandaLimits().joint_speed_rad_per_s


def test_only_a_round_object_may_end_spun_about_its_axis():
    meshes = trimesh.creation.cylinder(0.03, 0.1), trimesh.creation.box((0.06, 0.06, 0.1))
    can, box = (shape_of("Own", [mesh.vertices]) for mesh in meshes)
    assert (len(can.rests), len(box.rests)) == (3, 6)
    poses = pose_of(rotation_from(np.array([[0, 0, 0.7], [0, 0, 0.7], [0.7, 0, 0], [np.pi, 0, 0]])), np.zeros(3))
    errand = errand_between(poses, np.tile(np.eye(4), (4, 1, 1)), np.array([can.axis, box.axis, can.axis, can.axis]))
    assert errand.angle_rad == pytest.approx([0, 0.7, 0.7, np.pi], abs=0.05)


def test_success_needs_one_step_and_clean_success_a_stop_that_lasts():
    [world] = worlds_of(1)
    there = replace(world, goal=world.start)

    def outcomes(act):
        return play(TASK, [there, world], Scripted(act), np.random.default_rng(0))

    def sweep(observation, step):
        way_m = observation.truth.pose[:, :3, 3] - observation.arm.tip_m + (0, 0.03 if step > 25 else -0.12, 0)
        return command(way_m)

    stopped = outcomes(lambda observation, step: command(np.zeros((2, 3)), stop=step == 3))
    assert [(own.success, own.clean_success, own.seconds) for own in stopped] == [
        (True, True, 0.3),
        (False, False, 0.3),
    ]
    assert stopped[1].cause == "never touched"
    pushed_away = outcomes(sweep)[0]
    assert (pushed_away.success, pushed_away.clean_success) == (True, False)
    assert pushed_away.final_distance_m > 0.05
    assert pushed_away.peak_force_n > 0.3
