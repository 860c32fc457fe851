"""Intel RealSense D435, through pyrealsense2."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyrealsense2 as rs

from pivotcore.hardware.interfaces import DeviceError, Frame
from pivotcore.perception.camera_model import IMAGE_HEIGHT_PX, IMAGE_WIDTH_PX
from pivotcore.specs.cell import CameraDevice

FRAMES_PER_S = 30
HOST_CLOCKS = (rs.timestamp_domain.global_time, rs.timestamp_domain.system_time)
LARGEST_DISTORTION = 1e-3  # a D435 reports none


class RealSense:
    """`device` or `recording` replaces the camera that is plugged in."""

    def __init__(self, spec: CameraDevice, device: Any = None, recording: Path | None = None) -> None:
        context, config = rs.context('{"dds": false}'), rs.config()  # DDS would search the network for cameras
        self._pipeline, self._is_live = rs.pipeline(context), recording is None
        if recording is not None:
            config.enable_device_from_file(str(recording), False)
        else:
            config.enable_stream(rs.stream.depth, IMAGE_WIDTH_PX, IMAGE_HEIGHT_PX, rs.format.z16, FRAMES_PER_S)
            config.enable_stream(rs.stream.color, IMAGE_WIDTH_PX, IMAGE_HEIGHT_PX, rs.format.rgb8, FRAMES_PER_S)
            if device is None:
                config.enable_device(_plugged_in(context, spec.serial))
            else:
                device.add_to(context)
                self._pipeline.set_device(device)
        try:
            self._pipeline.start(config)
        except RuntimeError as error:
            raise DeviceError(f"camera: it did not start ({error}); plug it in again, into a USB 3 port") from None
        self._align = rs.align(rs.stream.color)
        self._numbers = (None, None)

    def read(self, timeout_s: float) -> Frame | None:
        deadline_s = time.monotonic() + timeout_s
        while (left_ms := int((deadline_s - time.monotonic()) * 1000)) > 0:
            arrived, frames = self._pipeline.try_wait_for_frames(left_ms)
            if arrived and frames.get_depth_frame() and frames.get_color_frame():
                numbers = (frames.get_depth_frame().frame_number, frames.get_color_frame().frame_number)
                # When one stream stalls, the SDK goes on pairing its last frame with the other's.
                if numbers[0] != self._numbers[0] and numbers[1] != self._numbers[1]:
                    self._numbers = numbers
                    return self._copy(frames)
        return None

    def close(self) -> None:
        with suppress(RuntimeError):  # already stopped, or unplugged
            self._pipeline.stop()

    def _copy(self, frames: Any) -> Frame:
        """The SDK has 16 buffers, and its stream freezes if arrays keep hold of them."""
        taken_s = time.monotonic()
        if self._is_live and frames.frame_timestamp_domain in HOST_CLOCKS:
            taken_s -= max(0.0, time.time() - frames.timestamp / 1000)
        aligned = self._align.process(frames)
        depth, colour = aligned.get_depth_frame(), aligned.get_color_frame()
        lens = colour.profile.as_video_stream_profile().intrinsics
        if max(map(abs, lens.coeffs)) > LARGEST_DISTORTION:
            raise DeviceError("camera: its colour image is distorted, and this driver is for the D435, whose is not")
        depth_m = np.asarray(depth.get_data()) * np.float32(depth.get_units())
        return Frame(np.array(colour.get_data()), depth_m, (lens.fx, lens.fy, lens.ppx, lens.ppy), taken_s)


def _plugged_in(context: Any, serial: str | None) -> str:
    """Starting without a camera would block for 15 s."""
    serials: list[str] = [device.get_info(rs.camera_info.serial_number) for device in context.query_devices()]
    if not serials:
        raise DeviceError("camera: no RealSense is plugged in")
    if serial in serials or (serial is None and len(serials) == 1):
        return serial or serials[0]
    raise DeviceError(f"camera.serial: must be one of those plugged in: {', '.join(serials)}")
