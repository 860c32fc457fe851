"""Clouds, goals and final errors from rendered frames, against the poses that were rendered."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from pivotcore.perception.camera_model import Pinhole
from pivotcore.rearrange.cell.cloud import CloudFinder
from pivotcore.rearrange.cell.goal import aim_at, errand_of, final_error
from pivotcore.rearrange.cell.sheet import camera_in_base
from pivotcore.rearrange.cell.sim_camera import SimCamera, Snapshot, lens_of
from pivotcore.rearrange.cell.view import View
from pivotcore.rearrange.interfaces import CLOUD_POINTS, Glimpses
from pivotcore.rearrange.kinematics import HOME_RAD, arm_at, joint_targets_rad
from pivotcore.rearrange.poses import inverse, moved, pose_of, rotation_from
from pivotcore.simulation.live_base import Staging
from pivotcore.specs.errors import InputError
from pivotcore.specs.panda_cell import CloudMargins, PandaCamera, TypedGoal
from pivotcore.specs.rearrange import RearrangeTask

LENS = lens_of(RearrangeTask(name="Any"))
PINHOLE = Pinhole.of(LENS)
CORNERS = np.array(list(np.ndindex(2, 2, 2))) - 0.5
HALF_BOX_M = np.array([0.06, 0.04, 0.025])
BOX = [CORNERS * 2 * HALF_BOX_M]
STEP = [*BOX, CORNERS * (0.04, 0.04, 0.04) + (0.04, 0.02, 0.045)]  # no two of its poses look alike
CAN = [
    np.array([(0.035 * np.cos(a), 0.035 * np.sin(a), z) for a in np.arange(48) * np.pi / 24 for z in (-0.025, 0.07)])
]


def pose(x_m, y_m, yaw_deg=0, roll_deg=0, z_m=HALF_BOX_M[2]):
    turn = rotation_from(np.radians([0, 0, yaw_deg])) @ rotation_from(np.radians([roll_deg, 0, 0]))
    return pose_of(turn, np.array([x_m, y_m, z_m]))


def frame_of(pieces_m, at, joints_rad=HOME_RAD, spec=PandaCamera(), **staging):  # noqa: B008
    snapshot = Snapshot(0, joints_rad, at, Staging(**staging))
    with closing(SimCamera(pieces_m, lambda: snapshot, LENS, spec, np.random.default_rng(0))) as camera:
        return camera.read(1)


def perceive(frame, joints_rad=HOME_RAD, pinhole=PINHOLE, stride=2):
    return CloudFinder(pinhole, frame.depth_m.shape, CloudMargins(), stride).perceive(frame, arm_at(joints_rad[None]))


def view_of(pieces_m, at):
    return View.of(perceive(frame_of(pieces_m, at), stride=1))


def posture_at(tip_m):
    joints_rad = HOME_RAD[None]
    for _ in range(30):
        arm = arm_at(joints_rad)
        joints_rad = joint_targets_rad(arm, np.array([[*(tip_m - arm.tip_m[0]) / 2, 0, 0, 0]]))
    return joints_rad[0]


@pytest.mark.parametrize("tip_m", [(0.5, 0, 0.33), (0.57, 0.03, 0.02), (0.5, 0, 0.06)])
def test_the_cloud_lies_on_the_object_even_where_the_hand_touches_it(tip_m):
    at, joints_rad = pose(0.5, 0), posture_at(np.array(tip_m))
    percept = perceive(frame_of(BOX, at, joints_rad), joints_rad)
    assert len(percept.points_m) > 40
    assert np.abs((np.abs(moved(inverse(at), percept.points_m)) - HALF_BOX_M).max(axis=1)).max() < 0.005
    sight = Glimpses(np.eye(4), np.random.default_rng(0)).sight_of(percept.points_m, PINHOLE.position_m)
    assert sight.points_m.shape == sight.cameras_m.shape == (1, CLOUD_POINTS, 3)
    assert len(np.unique(sight.points_m[0, : sight.counts[0]], axis=0)) == min(len(percept.points_m), CLOUD_POINTS)


def test_an_empty_table_has_no_object():
    joints_rad = posture_at(np.array([0.5, 0, 0.02]))
    percept = perceive(frame_of(BOX, pose(0.5, 0), joints_rad, hides_box=True), joints_rad)
    assert (percept.mask, len(percept.points_m)) == (None, 0)
    with pytest.raises(InputError, match="too little of an object"):
        View.of(percept)


def test_the_sheet_places_the_camera_and_the_hand_shows_a_misplaced_sheet():
    spec = PandaCamera(sheet_x_m=0.55, sheet_y_m=0.05)
    sheet, scene = frame_of(BOX, pose(0.5, 0), spec=spec, shows_sheet=True), frame_of(BOX, pose(0.5, 0))
    assert camera_in_base([sheet], spec).position_m == pytest.approx(LENS.position_m, abs=0.004)
    for told, agrees in ((spec, True), (PandaCamera(), False)):
        found = camera_in_base([sheet], told)
        percept = perceive(scene, pinhole=Pinhole(scene.intrinsics, np.array(found.axes), np.array(found.position_m)))
        assert (percept.sees_tip, percept.table_error_m < 0.003) == (agrees, True)


def test_a_camera_that_was_turned_shows_in_the_table_before_the_table_passes_for_the_object():
    frame = frame_of([CORNERS * (0.14, 0.14, 0.012)], pose(0.6, 0.1, z_m=0.006))
    true = perceive(frame)
    assert true.table_error_m < 0.001
    for turn_deg in ((0, 0, 2), (0, 0, -2), (0.6, 0, 0), (-0.6, 0, 0)):
        knocked = replace(PINHOLE, axes=rotation_from(np.radians(turn_deg)) @ PINHOLE.axes)
        assert perceive(frame, pinhole=knocked).table_error_m > 0.004


@pytest.mark.parametrize("goal", [pose(0.6, 0.1, 70), pose(0.55, -0.1, -40), pose(0.55, 0.1, 20, -90, HALF_BOX_M[1])])
def test_a_recorded_goal_gives_the_motion(goal):
    start = pose(0.42, -0.05, 10)
    miss = errand_of(aim_at(view_of(STEP, goal), view_of(STEP, start)).motion @ start, goal)
    assert miss.distance_m < 0.005
    assert np.degrees(miss.angle_rad) < 5


def test_a_symmetric_object_is_not_asked_to_turn_further_than_it_must():
    errand = aim_at(view_of(BOX, pose(0.6, 0.1, 170)), view_of(BOX, pose(0.4, -0.1))).errand
    assert np.degrees(errand.angle_rad) == pytest.approx(10, abs=2)


def test_views_that_do_not_match_are_refused():
    with pytest.raises(InputError, match=r"too little.*or type the goal"):
        aim_at(view_of(CAN, pose(0.6, 0.1)), view_of(STEP, pose(0.4, -0.1)))


def test_a_typed_goal_ends_on_the_table():
    start = pose(0.42, -0.05)
    end = aim_at(TypedGoal(x_m=0.6, y_m=0.1, roll_deg=90, yaw_deg=30), view_of(BOX, start)).motion @ start
    assert end == pytest.approx(pose(0.6, 0.1, 30, 90, HALF_BOX_M[1]), abs=0.005)


@pytest.mark.parametrize("is_typed", [False, True])
@pytest.mark.parametrize(
    ("pieces_m", "yaw_deg", "error_deg"), [(STEP, 33, 3), (STEP, 39, 9), (STEP, -30, 60), (CAN, 100, 0)]
)
def test_the_final_error_is_measured_without_a_round_objects_spin(is_typed, pieces_m, yaw_deg, error_deg):
    goal = TypedGoal(x_m=0.6, y_m=0.1, yaw_deg=30) if is_typed else view_of(pieces_m, pose(0.6, 0.1, 30))
    aim = aim_at(goal, view_of(pieces_m, pose(0.42, -0.05)))
    error = final_error(aim, view_of(pieces_m, pose(0.6, 0.07, yaw_deg)))
    assert error.distance_m == pytest.approx(0.03, abs=0.005)
    assert np.degrees(error.angle_rad) == pytest.approx(error_deg, abs=2)
