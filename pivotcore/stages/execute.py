"""Run one job of any kind. The command line and the workers both come through here."""

import time
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version
from typing import Any

from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.job import Job
from pivotcore.specs.kinds import kind_named
from pivotcore.specs.skills import AnyTask
from pivotcore.specs.stored import CHECKPOINT_FILE, RECORD_FILE, RunRecord

RECORDED_PACKAGES = ("pivotlab", "torch", "numpy", "mujoco", "robosuite", "pyomo", "highspy", "casadi")


def execute(
    kind: str, job: Job[RunConfig, AnyTask], stage: Callable[[], dict[str, Any]] | None = None
) -> dict[str, Any]:
    """Run the stage, keep `run.json` in its folder, and return its summary. A trial brings its own `stage`."""
    started_s = time.perf_counter()
    job.folder.mkdir(parents=True, exist_ok=True)
    record = RunRecord(
        kind=kind,
        task=job.task,
        config=job.config.model_dump(mode="json"),
        versions={package: version(package) for package in RECORDED_PACKAGES},
    )
    record.write(job.folder / RECORD_FILE)
    summary = stage() if stage else import_module(kind_named(kind, job.task.skill).stage).run(job)
    seconds = summary.pop("resumed_at_s", 0) + time.perf_counter() - started_s
    record.summary = {"seconds": round(seconds, 2), **summary}
    record.write(job.folder / RECORD_FILE)
    (job.folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    return record.summary
