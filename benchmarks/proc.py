"""What Linux tells of a running process."""

import re
import time
from pathlib import Path


def field(pid: int, file: str, name: str) -> int:
    return int(re.findall(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text())[0])


def resident_mb(pid: int, name: str) -> float:
    return field(pid, "status", name) * 1024 / 1e6


def forget_peak(pid: int) -> None:
    """Have VmHWM start again from the memory in use."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def cpu_s(pid: int) -> float:
    """By the clock that `clock_getcpuclockid` names. /proc counts only in steps of 10 ms."""
    return time.clock_gettime(~pid << 3 | 2)
