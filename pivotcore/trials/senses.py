"""What a controller is given on a cell: the same observation as in simulation, from the robot and the camera."""

import cv2
import numpy as np

from pivotcore.perception.camera_model import image_projection
from pivotcore.perception.perceiver import Percept
from pivotcore.perception.views import View
from pivotcore.simulation.bench import load_controller
from pivotcore.simulation.sensors import true_privileged
from pivotcore.specs.console import Setup
from pivotcore.specs.task import Camera
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Controller, Floats, Observation, Sight, properties_of

SOLVE_DEADLINE_S = 0.08
TAG_TOUCHING_M = 0.004  # a tag's error, and that of a box measured by hand


def lying_pose(world: World) -> Floats:
    return np.array([world.gap_m + world.length_m / 2, world.height_m / 2, 0.0])


def observation_of(
    setup: Setup, world: World, view: View | None, tip_m: Floats, force_n: Floats, percept: Percept | None, pose: Floats
) -> Observation:
    """With a view, the observation holds a mask and nothing privileged. Without, it holds the tag's `pose`."""
    observation = Observation(tip_m[None, 1:], force_n[None, 1:])
    if view is None:
        observation.privileged = true_privileged(setup.task, pose[None], properties_of([world]), TAG_TOUCHING_M)
    else:
        observation.sight = _sight(view, setup.trained_on.camera, percept)
    return observation


def warmed_controller(setup: Setup, world: World) -> tuple[Controller, View | None]:
    """A first action loads and compiles for far longer than a control period, so it is taken here and thrown away."""
    controller, view = load_controller(setup.config.controller, setup.trained_on, setup.inputs, SOLVE_DEADLINE_S)
    controller.reset(1)
    start_m = np.array([0, world.start_y_m, world.start_z_m])
    controller.act(observation_of(setup, world, view, start_m, np.zeros(3), None, lying_pose(world)))
    return controller, view


def _sight(view: View, trained_with: Camera, percept: Percept | None) -> Sight:
    if percept is None or percept.pinhole is None:
        return Sight(np.zeros((1, *view.input_shape), np.uint8), np.array([trained_with.position_m]))
    canvas = np.zeros(view.canvas_shape, np.uint8)
    if percept.mask is not None:
        # By way of the plane of motion, into the image of the camera that training used.
        to_trained = image_projection(trained_with)[:, 1:] @ np.linalg.inv(percept.pinhole.projection[:, 1:])
        cv2.warpPerspective(percept.mask, view.image_to_canvas(trained_with) @ to_trained, canvas.shape[::-1], canvas)
    return Sight(view.shrink(canvas)[None], percept.pinhole.position_m[None])
