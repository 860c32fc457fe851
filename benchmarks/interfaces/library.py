"""A policy bundle in a user's own program. The process must not have imported it yet."""

import importlib
import os
import shutil
from pathlib import Path

from benchmarks.interfaces.timing import Timings, time_call

STEPS = 300  # the longest episode by default


def time_library(folder: Path, scale: int) -> Timings:
    own, loaded = [os.getpid()], []
    path = shutil.make_archive(str(folder / "student"), "zip", folder / "result/student")
    timings = {"`import pivotcore.bundle`": time_call(lambda: importlib.import_module("pivotcore.bundle"), own)}
    import numpy as np

    from pivotcore.bundle import load_bundle

    timings["`load_bundle`"] = time_call(lambda: loaded.append(load_bundle(path)), own)
    mask = np.zeros((480, 640), bool)
    mask[280:320, 240:380] = True

    def act() -> None:
        for _ in range(STEPS * scale):
            loaded[0].act(fingertip_m=(0.23, 0.025), force_n=(0.0, 0.0), mask=mask)

    return timings | {"A student's `act`, for an episode": time_call(act, own)}
