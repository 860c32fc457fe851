"""A camera driver as a lab would add one. It looks at a scene that the test runs."""

import os
from multiprocessing.connection import Client

import numpy as np

from pivotcore.simulation.rgbd_camera import RgbdCamera
from pivotcore.specs.cell import Perception
from pivotcore.specs.task import Camera

ADDRESS_VARIABLE = "TEST_SCENE_SOCKET"
PLACE = Camera(position_m=(0.68, 0.15, 0.22))  # not where the task has it


def open_lab_camera(spec):
    scene = Client(os.environ[ADDRESS_VARIABLE])

    def call(method):
        scene.send(method)
        return scene.recv()

    return RgbdCamera(call("model"), lambda: call("snapshot"), PLACE, Perception(), np.random.default_rng(0))
