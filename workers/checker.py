"""Answers feasibility checks through a process that stays loaded between them."""

import json
import select
import subprocess
from contextlib import suppress

from webapp.catalog import checks
from webapp.catalog.models import FeasibilityCheck
from workers.supervisor import PYTHON_MODULE

LONGEST_S = 120


class Checker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def warm_up(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            command = [*PYTHON_MODULE, "workers.check_process"]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self._process

    def answer(self, check: FeasibilityCheck) -> None:
        process, line = self.warm_up(), b""
        assert process.stdin is not None
        assert process.stdout is not None
        with suppress(BrokenPipeError):
            process.stdin.write(json.dumps(check.task_values).encode() + b"\n")
            process.stdin.flush()
            if select.select([process.stdout], [], [], LONGEST_S)[0]:
                line = process.stdout.readline()
        if line:
            checks.answer(check, **json.loads(line))
        else:
            self.stop()
            checks.answer(check, error=f"Its process died, or took more than {LONGEST_S} s.")

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
