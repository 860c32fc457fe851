"""The RealSense driver through the SDK's own software device, and on a real camera's recording."""

import os
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from pivotcore.hardware.conformance import check_camera
from pivotcore.hardware.drivers import open_camera
from pivotcore.hardware.interfaces import DeviceError
from pivotcore.specs.cell import CameraSpec
from tests.web.processes import wait_for

rs = pytest.importorskip("pyrealsense2")

from pivotcore.hardware.realsense import RealSense  # noqa: E402

RECORDING_VARIABLE = "PIVOTLAB_TEST_D435_BAG"  # librealsense's single_depth_color_640x480.bag


class SoftwareD435:
    """Sees a square 0.5 m away before a wall at 1 m. Its depth imager has the wider view, as the real one has."""

    def __init__(self):
        self.device, self.number, self.frozen_streams = rs.software_device(), 0, set()
        self.device.register_info(rs.camera_info.name, "Software D435")
        self.device.register_info(rs.camera_info.serial_number, "1")
        depth = np.full((480, 640), 1000, np.uint16)
        depth[201:279, 281:359] = 500
        self.streams = {
            "depth": self._add("Depth", rs.stream.depth, rs.format.z16, 390.0, depth),
            "colour": self._add(
                "Colour", rs.stream.color, rs.format.rgb8, 613.0, np.full((480, 640, 3), (200, 20, 5), np.uint8)
            ),
        }
        sensor, profile, _ = self.streams["depth"]
        sensor.add_read_only_option(rs.option.depth_units, 0.001)
        sensor.add_read_only_option(rs.option.stereo_baseline, 50)
        shift = rs.extrinsics()
        shift.rotation, shift.translation = np.eye(3).ravel().tolist(), [0.015, 0, 0]
        profile.register_extrinsics_to(self.streams["colour"][1], shift)
        self.device.create_matcher(rs.matchers.default)

    def _add(self, name, kind, layout, focal_px, pixels):
        lens, stream, sensor = rs.intrinsics(), rs.video_stream(), self.device.add_sensor(name)
        lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = 640, 480, focal_px, focal_px, 320, 240
        stream.type, stream.fmt, stream.bpp, stream.uid = kind, layout, pixels[0, 0].nbytes, int(kind)
        stream.width, stream.height, stream.fps, stream.intrinsics = 640, 480, 30, lens
        return sensor, sensor.add_video_stream(stream, True).as_video_stream_profile(), pixels

    def stream(self, done):
        while not done.wait(1 / 30):
            self.number += 1
            taken_ms = (time.time() - 0.25) * 1000
            for name, (sensor, profile, pixels) in self.streams.items():
                if name not in self.frozen_streams:
                    frame = rs.software_video_frame()
                    frame.pixels, frame.bpp, frame.stride = pixels, pixels[0, 0].nbytes, pixels[0].nbytes
                    frame.timestamp, frame.domain = taken_ms, rs.timestamp_domain.system_time
                    frame.frame_number, frame.profile, frame.depth_units = self.number, profile, 0.001
                    sensor.on_video_frame(frame)


@pytest.fixture
def plugged_in():
    software, done = SoftwareD435(), threading.Event()
    with closing(RealSense(CameraSpec(), software.device)) as camera:
        thread = threading.Thread(target=software.stream, args=[done])
        thread.start()
        yield software, camera
        done.set()
        thread.join()


def test_depth_is_in_metres_and_aligned_to_the_colour_image(plugged_in):
    frame = wait_for(lambda: plugged_in[1].read(1))
    assert frame.intrinsics == (613, 613, 320, 240)
    assert frame.colour[0, 0].tolist() == [200, 20, 5]
    columns = np.flatnonzero(np.isclose(frame.depth_m[240], 0.5))
    assert len(columns) == pytest.approx(78 * 613 / 390, abs=3)
    assert columns.mean() == pytest.approx(319.5 + 0.015 * 613 / 0.5, abs=2)
    assert time.monotonic() - frame.time_s >= 0.25, "its age must count from when it was taken"
    assert frame.colour.flags.owndata
    assert frame.depth_m.flags.owndata


def test_it_conforms(plugged_in):
    check_camera(plugged_in[1])


@pytest.mark.parametrize("frozen", [{"depth"}, {"colour"}, {"depth", "colour"}])
def test_a_frozen_stream_gives_no_frames(plugged_in, frozen):
    software, camera = plugged_in
    wait_for(lambda: camera.read(1))
    software.frozen_streams = frozen
    assert sum(camera.read(0.15) is not None for _ in range(8)) <= 3  # those that were on their way


def test_a_camera_that_is_not_there_is_named():
    with pytest.raises(DeviceError, match="plugged in"):
        open_camera(CameraSpec(serial="no such camera"))
    with pytest.raises(DeviceError, match="these are: realsense"):
        open_camera(CameraSpec(driver="kinect"))


@pytest.mark.skipif(RECORDING_VARIABLE not in os.environ, reason=f"set {RECORDING_VARIABLE}")
def test_a_real_d435s_recording():
    with closing(RealSense(CameraSpec(), recording=Path(os.environ[RECORDING_VARIABLE]))) as camera:
        frame = camera.read(10)
    assert frame.intrinsics == pytest.approx((613.2, 613.4, 319.9, 239.2), abs=0.1)
    assert frame.colour.shape == (*frame.depth_m.shape, 3) == (480, 640, 3)
    assert (frame.depth_m > 0).mean() > 0.5
    assert 0.2 < np.median(frame.depth_m[frame.depth_m > 0]) < 5
