import cv2
import numpy as np
import pytest

from pivotcore.perception import corruptions
from pivotcore.perception.views import View
from pivotcore.simulation.arm_plant import ArmPlant
from pivotcore.simulation.drawn_camera import DrawnCamera
from pivotcore.simulation.rendered_camera import RenderedCamera
from pivotcore.simulation.sensors import SimulatedSensors
from pivotcore.specs.task import Camera, Task
from pivotcore.specs.world import draw_world

from .conftest import PressAndLift

ROW, ACTIVE = np.arange(1), np.ones(1, dtype=bool)
TASK = Task(name="Box", randomise=False)
WORLD = draw_world(TASK, np.random.default_rng(0))
MOVED = Camera(position_m=(-0.6, 0.18, 0.3), look_at_m=(0.0, 0.1, 0.05), roll_deg=10.0)


def mid_pivot(plant):
    sensors, rule = SimulatedSensors(TASK, 1, np.random.default_rng(0)), PressAndLift(TASK)
    state = plant.reset(ROW, [WORLD])
    sensors.reset(ROW, [WORLD])
    for _ in range(80):
        state = plant.step(rule.act(sensors.observe(state, ACTIVE)).offset_m)
    assert state.pose[0, 2] > 0.2
    return state


@pytest.mark.parametrize(("view_name", "camera"), [("plane", Camera()), ("plane", MOVED), ("camera", MOVED)])
def test_drawn_masks_match_those_that_mujoco_renders(view_name, camera):
    view, plant = View.for_task(view_name, TASK), ArmPlant(TASK, 1)
    state = mid_pivot(plant)
    drawn_camera = DrawnCamera(camera, view, 1, np.random.default_rng(0))
    drawn_camera.reset(ROW, [WORLD])
    drawn = drawn_camera.look(state, ACTIVE).masks[0]
    rendered = RenderedCamera(camera, view, plant).look(state, ACTIVE).masks[0]
    assert np.minimum(drawn, rendered).sum() / np.maximum(drawn, rendered).sum() > 0.95


def test_the_arm_hides_part_of_the_box():
    plant = ArmPlant(TASK, 1)
    plant.reset(ROW, [WORLD])
    from_behind_the_arm = Camera(position_m=(0.25, 0.9, 0.55), look_at_m=(0.0, 0.1, 0.03))
    camera = RenderedCamera(from_behind_the_arm, View("camera"), plant)
    hidden = camera.image_mask()
    model, data = plant.envs[0].mj_model, plant.envs[0].mj_data
    data.geom_xpos[model.body_rootid[model.geom_bodyid] == model.body("robot0_base").id, 2] += 5
    assert 0 < hidden.sum() < camera.image_mask().sum()


def square():
    mask = np.zeros((200, 200), dtype=np.uint8)
    mask[50:150, 50:150] = 255
    return mask


def test_erosion_and_dilation_use_the_three_kernels():
    rng = np.random.default_rng(0)
    sides = {cv2.boundingRect(corruptions.erode_or_dilate(square(), rng))[2] for _ in range(100)}
    assert sides == {94, 96, 98, 102, 104, 106}


def test_holes_edges_and_flips_change_only_what_they_should():
    rng, holed, rough, flipped = np.random.default_rng(0), square(), square(), square()
    corruptions.punch_holes(holed, rng)
    corruptions.roughen_edge(rough, rng)
    corruptions.flip_pixels(flipped, rng)
    assert (holed <= square()).all()
    assert 20 < (holed != square()).sum() < 3 * np.pi * 9.5**2
    assert 20 < (rough != square()).sum() < 60
    assert rough[53:147, 53:147].all()
    assert (flipped != square()).mean() == pytest.approx(0.01, rel=0.2)


def test_masks_are_dropped_shifted_and_blurred_at_their_rates():
    rng = np.random.default_rng(0)
    masks = [corruptions.corrupt(square(), 0.075, rng) for _ in range(1000)]
    kept = [mask for mask in masks if mask.any()]
    assert 30 < len(masks) - len(kept) < 70
    shifts_px = [np.argwhere(mask > 127)[:, 1].mean() - 99.5 for mask in kept]
    assert (min(shifts_px), max(shifts_px)) == pytest.approx((-15, 15), abs=1.5)
    assert all(len(np.unique(mask)) > 2 for mask in kept)
