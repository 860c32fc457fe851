"""Reads and splits uploaded scans, each in a process of its own, so that a crash is only a refusal.

It has a thread beside the short queue's, so that no feasibility check waits for CoACD.
"""

import json
import logging
import os
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

from django.db import connection

from webapp.shapes import claims
from webapp.shapes.models import Scan, Stage
from workers import scan_files
from workers.supervisor import PYTHON_MODULE

LONGEST_S, STARTING_S = 300, 60
MOST_MEMORY_BYTES = 4 * 10**9
LOOK_PERIOD_S = 5  # for a scan whose message was lost, or whose claim has expired
WATCH_PERIOD_S = 0.1
ADVICE = "decimate or repair the mesh"

logger = logging.getLogger(__name__)


class Scanner(threading.Thread):
    def __init__(self, stopping: threading.Event) -> None:
        super().__init__(name="scanner", daemon=True)
        self._stopping, self._woken = stopping, threading.Event()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Once `stopping` is set. It waits for the scan in hand to be given back."""
        self.wake()
        if self.is_alive():
            self.join(LOOK_PERIOD_S)

    def run(self) -> None:
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                do_scans(self._stopping)
            except Exception:
                logger.exception("Could not work on a scan, and will try again")
                connection.close()
            self._woken.wait(LOOK_PERIOD_S)


def do_scans(stopping: threading.Event) -> None:
    while not stopping.is_set() and (scan := claims.claim_next(LONGEST_S + STARTING_S)):
        try:
            with tempfile.TemporaryDirectory(dir=scan.folder, ignore_cleanup_errors=True) as scratch:
                _record(scan, Path(scratch), _run_process(scan, scratch, stopping))
        except OSError as error:
            claims.refuse(scan, f"the worker could not use its files: {error.strerror}")


def _run_process(scan: Scan, folder: str, stopping: threading.Event) -> int | None:
    """Its exit code, or None if the worker is stopping."""
    limits = str(LONGEST_S), str(MOST_MEMORY_BYTES)
    command = [*PYTHON_MODULE, "workers.scan_process", *limits, str(scan.upload_path), *filter(None, [scan.unit])]
    one_core = os.environ | {"OMP_NUM_THREADS": "1"}
    # In a session of its own, it does not hear the Ctrl-C that stops its worker, and so is not taken to have crashed.
    with subprocess.Popen(command, cwd=folder, env=one_core, start_new_session=True) as process:
        while process.poll() is None:
            if stopping.wait(WATCH_PERIOD_S):
                process.kill()
                return None
    return process.returncode


def _record(scan: Scan, folder: Path, code: int | None) -> None:
    result, drawing, cause = (folder / name for name in (scan_files.RESULT, scan_files.DRAWING, scan_files.CAUSE))
    if code is None:
        claims.release(scan)
    elif cause.exists():
        claims.refuse(scan, cause.read_text(encoding="utf-8"))
    elif code == -signal.SIGALRM:
        claims.refuse(scan, f"took more than {LONGEST_S} s; {ADVICE}")
    elif code != 0 or not result.exists():  # CoACD may exit with 0 when it gives up
        claims.refuse(scan, f"its process crashed, or needed over {MOST_MEMORY_BYTES / 1e9:g} GB of memory; {ADVICE}")
    elif scan.stage == Stage.READING:
        claims.finish_reading(scan, json.loads(result.read_bytes()), drawing)
    else:
        claims.finish_splitting(scan, json.loads(result.read_bytes()), drawing, folder / scan_files.PIECES)
