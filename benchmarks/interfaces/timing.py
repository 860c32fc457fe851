"""Wall time, CPU time and peak memory of running processes and of commands."""

import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.proc import cpu_s, forget_peak, resident_mb

REPEATS = 3


class Timing(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float  # of the largest process


Timings = dict[str, Timing]


def time_call(call: Callable[[], object], pids: Sequence[int]) -> Timing:
    """What these processes use during the call."""
    for pid in pids:
        forget_peak(pid)
    used_s, started_s = sum(map(cpu_s, pids)), time.perf_counter()
    call()
    wall_s = time.perf_counter() - started_s
    return Timing(wall_s, sum(map(cpu_s, pids)) - used_s, max(resident_mb(pid, "VmHWM") for pid in pids))


def time_command(command: Sequence[str | Path], until: str | None = None) -> Timing:
    """To its end or, for a server, to the line that holds `until`.

    A child's peak memory starts at its parent's, so the caller must be small.
    """
    with tempfile.TemporaryFile("w+") as errors:
        started_s = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process:
            is_serving = any(until and until in line for line in process.stdout)
            wall_s = time.perf_counter() - started_s
            if is_serving:
                process.send_signal(signal.SIGINT)
            _, status, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        assert status == 0, f"{command}: {errors.read()}"
    return Timing(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def median_of(measure: Callable[[], Timing]) -> Timing:
    return Timing(*map(statistics.median, zip(*(measure() for _ in range(REPEATS)), strict=True)))
