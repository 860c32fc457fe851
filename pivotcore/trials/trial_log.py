"""A trial's recording: every step that the controller saw, as MCAP with Foxglove's schemas."""

import fcntl
import json
import logging
import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from foxglove import messages
from mcap.writer import Writer
from pydantic_core import to_json

from pivotcore.perception.camera_model import intrinsic_matrix
from pivotcore.perception.perceiver import Percept
from pivotcore.specs.calibration import Calibration
from pivotcore.specs.console import AnySetup
from pivotcore.specs.errors import refusing_os_errors
from pivotcore.specs.stored import FORMAT_VERSION
from pivotcore.trials.interlock import Status

MOST_WAITING_STEPS = 100  # ten seconds behind, the disk is taken to have failed
QUICK_PNG = (cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_HUFFMAN_ONLY)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class BaseStep:
    number: int
    time_s: float  # when it was due
    loop_s: float  # from then until its action was sent
    status: Status
    percept: Percept


def jpeg_of(percept: Percept, quality: int) -> bytes:
    image = cv2.cvtColor(percept.frame.colour, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


class TrialLog:
    """A thread encodes and writes. Each step is a chunk that goes to the system at once, so a crash keeps it."""

    def __init__(self, path: Path, setup: AnySetup, calibration: Calibration, on_failure: Callable[[], None]) -> None:
        with refusing_os_errors(path):
            self._file = path.open("xb")
            fcntl.flock(self._file, fcntl.LOCK_EX)  # or a repair would replace it, and lose the rest
        self._on_failure, self._writer = on_failure, Writer(self._file)
        self.has_failed = False
        self._channels: dict[str, int] = {}
        self._last: Percept | None = None
        self._epoch_s = time.time() - time.monotonic()
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        parts = {"task": setup.task, "config": setup.config, "calibration": calibration}
        details = {"format_version": str(FORMAT_VERSION)} | {
            name: part.model_dump_json() for name, part in parts.items()
        }
        self._jobs.put(partial(self._writer.start, library="pivotlab"))
        self._jobs.put(partial(self._writer.add_metadata, "pivotlab", details))
        self._thread = threading.Thread(target=self._work)
        self._thread.start()

    def add_step(self, write: Callable[[], None]) -> None:
        """`write` runs on the log's thread, which alone may call the methods that write."""
        self._jobs.put(write)
        if self._jobs.qsize() > MOST_WAITING_STEPS:
            self._on_failure()

    def add_line(self, text: str) -> None:
        now_s = time.monotonic()
        line = messages.Log(timestamp=self.stamp(now_s), level=messages.LogLevel.Info, message=text)
        self._jobs.put(partial(self.write_foxglove, "/log", line, now_s))

    def add_result(self, summary: dict[str, Any], text: str) -> None:
        self.add_line(text)
        self.add_metadata("result", {"summary": summary})

    def add_metadata(self, name: str, values: dict[str, Any]) -> None:
        as_json = {key: to_json(value).decode() for key, value in values.items()}
        self._jobs.put(partial(self._writer.add_metadata, name, as_json))

    def close(self) -> None:
        self._jobs.put(self._writer.finish)
        self._jobs.put(None)
        self._thread.join()

    def _work(self) -> None:
        try:
            with self._file:
                for job in iter(self._jobs.get, None):
                    job()
                    self._writer.flush()
        except Exception:
            self.has_failed = True
            self._on_failure()
            logger.exception("The recording could not be written")

    def write_step(self, step: BaseStep, name: str, properties: dict[str, Any], values: dict[str, Any]) -> None:
        """With its frame. `properties` and `values` are those that a skill adds to every step's."""
        if step.percept is not self._last:
            self._write_frame(step.percept)
            self._last = step.percept
        shared = {
            "step": step.number,
            "fingertip_m": dict(zip("xyz", step.status.tip_m.tolist(), strict=True)),
            "force_n": dict(zip("xyz", step.status.force_n.tolist(), strict=True)),
            "loop_s": step.loop_s,
            "frame_age_s": step.time_s - step.percept.frame.time_s,
        }
        schema = json.dumps({"type": "object", "properties": SHARED_PROPERTIES | properties}).encode()
        self._write(
            "/step", (name, "jsonschema", schema), "json", to_json(shared | values, inf_nan_mode="null"), step.time_s
        )

    def _write_frame(self, percept: Percept) -> None:
        frame, time_s = percept.frame, percept.frame.time_s
        self.write_image("/camera/colour", "jpeg", jpeg_of(percept, 90), time_s)
        self.write_image("/camera/depth", "png", png_of(np.rint(frame.depth_m * 1000).astype(np.uint16)), time_s)
        mask = np.zeros(frame.depth_m.shape, np.uint8) if percept.mask is None else percept.mask
        self.write_image("/camera/mask", "png", cv2.imencode(".png", mask)[1].tobytes(), time_s)
        lens = intrinsic_matrix(frame.intrinsics)
        calibration = messages.CameraCalibration(
            timestamp=self.stamp(time_s),
            frame_id="camera",
            width=mask.shape[1],
            height=mask.shape[0],
            distortion_model="plumb_bob",
            D=[0.0] * 5,
            K=lens.ravel().tolist(),
            R=np.eye(3).ravel().tolist(),
            P=np.column_stack([lens, np.zeros(3)]).ravel().tolist(),
        )
        self.write_foxglove("/camera/calibration", calibration, time_s)

    def write_image(self, topic: str, encoding: str, data: bytes, time_s: float) -> None:
        image = messages.CompressedImage(timestamp=self.stamp(time_s), frame_id="camera", data=data, format=encoding)
        self.write_foxglove(topic, image, time_s)

    def write_foxglove(self, topic: str, message: Any, time_s: float) -> None:
        schema = message.get_schema()
        self._write(topic, (schema.name, schema.encoding, schema.data), "protobuf", message.encode(), time_s)

    def _write(self, topic: str, schema: tuple[str, str, bytes], encoding: str, data: bytes, time_s: float) -> None:
        if topic not in self._channels:
            self._channels[topic] = self._writer.register_channel(
                topic, encoding, self._writer.register_schema(*schema)
            )
        time_ns = round((self._epoch_s + time_s) * 1e9)
        self._writer.add_message(self._channels[topic], time_ns, data, time_ns)

    def stamp(self, time_s: float) -> messages.Timestamp:
        return messages.Timestamp.from_epoch_secs(self._epoch_s + time_s)


def png_of(image: Any) -> bytes:
    return cv2.imencode(".png", image, QUICK_PNG)[1].tobytes()


def record_of(names: Any, kind: dict[str, Any] | None = None) -> dict[str, Any]:
    return {"type": "object", "properties": dict.fromkeys(names, kind or {"type": "number"})}


NUMBERS = {"type": "array", "items": {"type": "number"}}
SHARED_PROPERTIES = {
    "step": {"type": "integer"},
    "phase": {"type": "string"},
    "fingertip_m": record_of("xyz"),
    "force_n": record_of("xyz"),
    "finished": {"type": "boolean"},
    "loop_s": {"type": "number"},
    "frame_age_s": {"type": "number"},
}
