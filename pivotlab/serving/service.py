"""A long-running child process of `pivotlab up`."""

import ctypes
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

STOP_TIMEOUT_S = 10
SETTLED_S = 20
MOST_EARLY_DEATHS = 3
PR_SET_PDEATHSIG = 1


@dataclass
class Service:
    name: str
    command: Sequence[str]
    is_ready: Callable[[], bool] = lambda: True
    stdin_text: str = ""  # for secrets, which anyone could read on a command line
    _process: subprocess.Popen[str] = field(init=False)
    _started_s: float = field(init=False)
    _early_deaths: int = field(init=False, default=0)

    def start(self) -> None:
        # Problems go to standard error; standard output has only chatter.
        # In its own session, Ctrl-C does not reach it, so `up` decides the order in which services stop.
        self._process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
            preexec_fn=_stop_with_parent,
        )
        self._started_s = time.monotonic()
        assert self._process.stdin is not None
        with self._process.stdin as stdin:
            stdin.write(self.stdin_text)

    def restart_if_dead(self) -> None:
        if (code := self._process.poll()) is None:
            return
        gave_up_early = code != -signal.SIGKILL and time.monotonic() - self._started_s < SETTLED_S
        self._early_deaths = self._early_deaths + 1 if gave_up_early else 0
        if self._early_deaths >= MOST_EARLY_DEATHS:
            sys.exit(f"Error: {self.name} keeps exiting, last with code {code}.")
        print(f"{self.name} exited with code {code}. Starting it again.", file=sys.stderr)
        self.start()

    def stop(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def _stop_with_parent() -> None:
    """Have Linux send SIGTERM if `up` is killed before it can."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
