"""One pass over the interfaces, at one scale."""

import multiprocessing
import tempfile
from collections.abc import Callable, Collection
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.interfaces.commands import time_commands
from benchmarks.interfaces.library import time_library
from benchmarks.interfaces.table import Groups

PARTS = ("browser", "http", "commands", "python")


def time_all(scale: int, parts: Collection[str]) -> Groups:
    with tempfile.TemporaryDirectory() as scratch:
        groups = _in_a_new_process(_fill_and_time_web, folder := Path(scratch), scale, parts)
        if "commands" in parts:
            groups["Commands"] = time_commands(folder, scale)
        if "python" in parts:
            groups["Python"] = _in_a_new_process(time_library, folder, scale)
    return groups


def _in_a_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    """Django opens one data folder in a process, and this process must stay small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _fill_and_time_web(folder: Path, scale: int, parts: Collection[str]) -> Groups:
    from benchmarks.interfaces.samples import write_samples
    from pivotlab.serving.installation import open_installation

    write_samples(folder, scale)
    open_installation(folder / "data")
    from benchmarks.interfaces.lab import fill
    from benchmarks.interfaces.web import time_web

    return time_web(fill(folder, scale), parts)
