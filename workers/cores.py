"""Sharing a machine's cores between its workers, so that no two runs compete for one."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings

from pivotcore.runtime import core_count


def cores_per_run() -> int:
    return min(core_count(), settings.CORES_PER_RUN or core_count())


@contextmanager
def reserved_cores() -> Iterator[bool]:
    """Whether enough were free. If so, processes that this thread starts meanwhile keep to them.

    A core is taken by locking a file, which the system unlocks however the worker ends.
    """
    if sys.platform != "linux":  # elsewhere a process cannot be kept to cores
        yield True
        return
    allowed = os.sched_getaffinity(0)
    # Containers on one machine have different host names, and the same boot id.
    folder = Path(settings.DATA_DIR, "cores", Path("/proc/sys/kernel/random/boot_id").read_text().strip())
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        with (folder / "turn").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)  # or two workers could each get half of what both need
            taken: list[int] = []
            for core in sorted(allowed):
                with suppress(BlockingIOError):
                    if len(taken) < cores_per_run():
                        fcntl.flock(held.enter_context((folder / str(core)).open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
                        taken.append(core)
            if not (is_enough := len(taken) == cores_per_run()):
                held.close()
        if is_enough:
            os.sched_setaffinity(0, taken)
            held.callback(os.sched_setaffinity, 0, allowed)
        yield is_enough
