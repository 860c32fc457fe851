"""Masks, tags and calibration from rendered RGB-D frames, against the simulator's own truth."""

import copy
import math
import sys
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from pivotcore.geometry import centre_at_barrier_m, rotate
from pivotcore.perception import printouts, tags
from pivotcore.perception.camera_model import Pinhole
from pivotcore.perception.perceiver import Perceiver
from pivotcore.perception.segmenters import load_segmenter, pick_instance
from pivotcore.perception.views import View
from pivotcore.simulation.drawn_camera import DrawnCamera
from pivotcore.simulation.live_arm import LiveArm
from pivotcore.simulation.live_base import Staging
from pivotcore.simulation.live_scene import Snapshot
from pivotcore.simulation.rgbd_camera import RgbdCamera
from pivotcore.specs.calibration import CameraPose
from pivotcore.specs.cell import Perception, simulated_cell
from pivotcore.specs.errors import InputError
from pivotcore.specs.task import Camera
from pivotcore.specs.world import draw_world
from pivotcore.trials.senses import observation_of

from .parts import TASK, setup_of

CELL = simulated_cell("sim")
WORLD = draw_world(TASK, np.random.default_rng(0))
MOVED = Camera(position_m=(0.66, 0.17, 0.24), look_at_m=(0, 0.11, 0.08), roll_deg=4)
OTHER_SIDE = Camera(position_m=(-0.7, 0.13, 0.2))


@pytest.fixture(scope="module")
def shoot():
    arm = LiveArm(TASK, TASK, CELL.robot, WORLD, np.random.default_rng(0))

    def take(angle_deg=0, camera=TASK.camera, frames=1, **staging):
        """The box at the wall, with the finger on its end."""
        angle_rad, size_m = math.radians(angle_deg), np.array([WORLD.length_m, WORLD.height_m])
        centre_m = centre_at_barrier_m(size_m, np.array(angle_rad), True)
        tip_m = np.array([0, *(centre_m + rotate(np.array([WORLD.length_m / 2 + 0.008, 0]), angle_rad))])
        tip_m[1] += 0.15 * staging.get("shows_sheet", 0)
        arm._place_tip(tip_m)
        arm.mj_data.joint("box").qpos = 0, *centre_m, math.cos(angle_rad / 2), math.sin(angle_rad / 2), 0, 0
        snapshot = Snapshot(0, arm.mj_data.qpos, arm.mj_model.geom("box").size, Staging(**staging))
        parts = copy.copy(arm.mj_model), lambda: snapshot, camera, CELL.perception, np.random.default_rng(1)
        with closing(RgbdCamera(*parts)) as rendering:
            shots = [rendering.read(1) for _ in range(frames)]
        return SimpleNamespace(frames=shots, tip_m=tip_m, pose=np.array([*centre_m, angle_rad]), camera=camera)

    return take


def perceive(shot, believed=None, segmenter=None, tip_error_m=0):
    true = Pinhole.of(believed or shot.camera)
    pose = CameraPose(axes=true.axes.tolist(), position_m=true.position_m.tolist(), error_px=0, error_m=0)
    return Perceiver(CELL, TASK, pose, shot.frames[0], segmenter).perceive(shot.frames[0], shot.tip_m + tip_error_m)


def trained_mask(shot, view):
    """What training draws for the same scene."""
    drawn = DrawnCamera(shot.camera, view, 1, np.random.default_rng(0))
    drawn.reset(np.arange(1), [WORLD])
    return drawn.look(SimpleNamespace(pose=shot.pose[None], fingertip_m=shot.tip_m[None, 1:]), np.ones(1, bool)).masks[
        0
    ]


def overlap(first, second):
    return np.minimum(first, second).sum() / np.maximum(first, second).sum()


@pytest.mark.parametrize(
    ("angle_deg", "camera"), [(0, TASK.camera), (25, MOVED), (55, TASK.camera), (70, OTHER_SIDE), (90, TASK.camera)]
)
def test_the_mask_is_the_one_that_training_drew_and_the_tag_gives_the_pose(shoot, angle_deg, camera):
    shot, view = shoot(angle_deg, camera), View.for_task("plane", TASK)
    percept = perceive(shot)
    sight = observation_of(setup_of(), WORLD, view, shot.tip_m, np.zeros(3), percept, shot.pose).sight
    assert overlap(sight.masks[0], trained_mask(shot, view)) > 0.9
    assert tuple(sight.camera_m[0]) == camera.position_m
    assert percept.tag_pose[:2] == pytest.approx(shot.pose[:2], abs=0.0015)
    assert percept.tag_pose[2] == pytest.approx(shot.pose[2], abs=math.radians(2))


def test_table_wall_and_arm_are_no_object(shoot):
    percept = perceive(shoot(40, hides_box=True))
    assert (percept.mask, percept.tag_pose) == (None, None)


def test_a_tag_of_another_size_gives_no_pose(shoot):
    shot = shoot()
    whole = slice(0, 480), slice(0, 640)
    assert tags.object_pose(shot.frames[0], Pinhole.of(TASK.camera), Perception(tag_size_m=0.05), whole) is None


def test_a_knocked_camera_and_a_wrong_tool_offset_show(shoot):
    shot = shoot(hides_box=True)
    assert perceive(shot).table_error_m < 0.002
    assert perceive(shot).sees_tip
    assert perceive(shot, believed=Camera(look_at_m=(0, 0.13, 0.11))).table_error_m > 0.006
    assert not any(perceive(shot, tip_error_m=0.02 * axis).sees_tip for axis in np.eye(3))


@pytest.mark.parametrize("camera", [MOVED, OTHER_SIDE])
def test_the_sheet_gives_the_camera(shoot, camera):
    frames, side = shoot(camera=camera, frames=2, shows_sheet=True).frames, np.sign(camera.position_m[0])
    found = tags.camera_pose(frames, side)
    assert found.position_m == pytest.approx(camera.position_m, abs=0.005)
    assert np.array(found.axes) == pytest.approx(Pinhole.of(camera).axes, abs=0.007)
    assert 0 < found.error_m < 0.001
    with pytest.raises(InputError, match="Print it at 100%"):
        tags.camera_pose([replace(frame, depth_m=frame.depth_m * 0.94) for frame in frames], side)


def test_calibration_needs_the_sheet(shoot):
    with pytest.raises(InputError, match="sees 0 of"):
        tags.camera_pose(shoot().frames, 1)


def test_the_printed_tags_are_those_of_opencv():
    for tag in printouts.CODES:
        assert np.array_equal(
            printouts.tag_image(tag)[1:-1, 1:-1], cv2.aruco.generateImageMarker(tags.DICTIONARY, tag, 8)
        )


def test_the_cloud_picks_among_instances():
    box, wall, label = np.zeros((3, 20, 20), bool)
    box[10:15, 5:15], wall[:, :5], label[11:13, 8:11] = True, True, True
    known = np.ones_like(box)
    assert pick_instance([wall, label, box | wall, box], box, known) is box
    assert pick_instance([wall, label], box, known) is None


def test_sam2_finds_the_box(shoot):
    shot = shoot(35)
    found = perceive(shot, segmenter=load_segmenter(Perception(segmenter="sam2"))).mask
    assert 0.85 < overlap(found, perceive(shot).mask) < 1


def test_fastsam_is_never_fetched_or_needed(tmp_path, monkeypatch):
    spec = Perception(segmenter="fastsam", model=str(tmp_path / "FastSAM-s.pt"))
    with pytest.raises(InputError, match="is not a file"):
        load_segmenter(spec)
    (tmp_path / "FastSAM-s.pt").touch()
    monkeypatch.setenv("YOLO_OFFLINE", "")  # so that it is restored
    monkeypatch.setitem(sys.modules, "ultralytics", None)
    with pytest.raises(InputError, match="pip install ultralytics"):
        load_segmenter(spec)
