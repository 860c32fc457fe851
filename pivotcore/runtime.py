"""Cores, worker processes and random streams."""

import multiprocessing
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may use; `taskset` and container CPU sets lower it."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def learner_threads() -> int:
    """Half the cores. torch's threads wait for each other by spinning, so with one on every core, any other busy
    program slows training twentyfold. Networks this small gain nothing from more than four."""
    return min(4, max(1, core_count() // 2))


def plant_threads() -> int:
    """The cores that a learner beside the plant leaves."""
    return max(1, core_count() - learner_threads())


def random_stream(seed: int, purpose: str, *numbers: int) -> np.random.Generator:
    """Independent streams by purpose, so that no seed makes evaluation repeat what training saw."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()), *numbers)))


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item], most: int = 64) -> Iterator[Result]:
    """Map in order over a process per core. Processes are spawned, as torch and OpenGL do not survive a fork."""
    processes = min(core_count(), len(items), most)
    if processes <= 1:
        yield from map(function, items)
        return
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
