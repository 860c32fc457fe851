"""A run's real process around a stage that misbehaves as its task's name says."""

import logging
import math
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

from pivotcore.specs.errors import InputError
from workers import run_process


def run(job):
    logging.getLogger("pivotcore.stages.demos").info("a line of the log")
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    (job.folder / "pids").write_text(f"{os.getpid()} {helper.pid}")
    if job.task.name == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for step, value in enumerate([0.5, math.nan, math.inf, 1.0]):
        job.reporter.metrics(step, {"feasible_share": value})
    job.reporter.progress(3, 4)
    match job.task.name:
        case "raise":
            raise ZeroDivisionError("no boxes")
        case "refuse":
            raise InputError("object.mass_kg: too heavy")
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hang":
            time.sleep(600)
    return {"feasible": 3, "peak_force_p95_n": math.nan}


if __name__ == "__main__":
    sys.modules["pivotcore.stages.demos"] = SimpleNamespace(run=run)
    sys.exit(run_process.main())
