"""A study as a folder: each distinct run once, and a pipeline of links to them for each condition and seed."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pivotcore.specs.errors import InputError, refusing_os_errors
from pivotcore.specs.job import Job, Reporter
from pivotcore.specs.kinds import kind_named
from pivotcore.specs.skills import AnyTask, parse_task
from pivotcore.specs.stored import METRICS_FILE, RECORD_FILE, RunRecord, StoredMetrics, Versioned
from pivotcore.specs.sweep import DistinctRuns
from pivotcore.stages.execute import execute
from pivotcore.stages.journal import journal
from pivotcore.studies.plan import plan_study
from pivotcore.studies.report import MARKDOWN_FILE, REPORT_FILE, RESULTS_FILE, Report
from pivotcore.studies.results import FinishedRun, Points, Result, Results
from pivotcore.studies.study import Study, StudySettings

STUDY_FILE = "study.json"


class StudyRecord(Versioned):
    name: str
    task: AnyTask
    settings: StudySettings


@dataclass(eq=False)
class FolderRun:
    kind: str
    task_values: dict[str, Any]
    config: dict[str, Any]
    inputs: dict[str, Path]
    folder: Path

    def finished(self) -> FinishedRun | None:
        path = self.folder / RECORD_FILE
        summary = RunRecord.read(path).summary if path.exists() else None
        return None if summary is None else FinishedRun(summary, self.folder, self._curve)

    def _curve(self, key: str) -> Points:
        rows = [row for row in StoredMetrics.read(self.folder / METRICS_FILE).rows if key in row.values]
        return np.array([row.step for row in rows], float), np.array([row.values[key] for row in rows])


class StudyFolder:
    def __init__(self, study: Study, task_values: Mapping[str, Any], settings: StudySettings, folder: Path) -> None:
        """Checks everything, and writes nothing."""
        self._study, self._folder, distinct = study, folder, DistinctRuns(self._new_run)
        self._planned = plan_study(study, task_values, settings, distinct)
        self._record = StudyRecord(name=study.name, task=parse_task(task_values), settings=settings)
        self.runs = distinct.steps
        self.refusals: list[str] = []  # of runs that the task rules out, such as plans for a box too heavy to lift
        self._check_is_ours()

    def prepare(self) -> None:
        with refusing_os_errors(f"--out: {self._folder}"):
            (self._folder / "runs").mkdir(parents=True, exist_ok=True)
            self._record.write(self._folder / STUDY_FILE)
            for each in self._planned:
                for seed, runs in each.seeds.items():
                    _link(self._folder / "pipelines" / f"{each.condition.slug}-seed-{seed}", runs)

    def run(self, reporter_for: Callable[[FolderRun], Reporter]) -> Iterator[FolderRun]:
        """Do each run that has not finished, from its checkpoint if it has one, and yield it when it has."""
        impossible: set[Path] = set()
        for run in self.runs:
            if impossible.intersection(run.inputs.values()):
                impossible.add(run.folder)
            elif not run.finished():
                task = parse_task(run.task_values)
                config = kind_named(run.kind, task.skill).config.parse(run.config)
                try:
                    with journal(run.folder, reporter_for(run)) as reporter:
                        execute(run.kind, Job(task, config, run.inputs, run.folder, reporter))
                except InputError as error:
                    impossible.add(run.folder)
                    self.refusals.append(f"{error} (in {run.folder})")
                else:
                    yield run

    def report(self) -> Report:
        """Of what has finished so far."""
        finished = {run: found for run in self.runs if (found := run.finished())}
        results = Results()
        for each in self._planned:
            whole = (runs for runs in each.seeds.values() if all(run in finished for run in runs.values()))
            seeds = [{kind: finished[run] for kind, run in runs.items()} for runs in whole]
            results.append(Result(each.condition, each.randomised, len(each.seeds), seeds))
        return Report(self._study, self._record.task.name, self._record.settings, results)

    def _new_run(self, kind: str, task: dict[str, Any], config: dict[str, Any], inputs: list[FolderRun]) -> FolderRun:
        """Named by all that decides its result, so that no run is ever taken for another, nor overwritten by one."""
        identity = json.dumps([task, config, [run.folder.name for run in inputs]], sort_keys=True)
        folder = self._folder / "runs" / f"{kind}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
        return FolderRun(kind, task, config, {run.kind: run.folder for run in inputs}, folder)

    def _check_is_ours(self) -> None:
        """Only the number of seeds may change, so that a study can grow."""
        path, free = self._folder / STUDY_FILE, {"settings": {"seeds"}}
        if path.exists():
            if StudyRecord.read(path).model_dump(exclude=free) != self._record.model_dump(exclude=free):
                raise InputError(f"--out: {self._folder} holds another study, task or settings; choose another folder")
        elif taken := [
            name for name in (REPORT_FILE, MARKDOWN_FILE, RESULTS_FILE, "pipelines") if (self._folder / name).exists()
        ]:
            raise InputError(f"--out: {self._folder / taken[0]} is not a study's, and would be lost; choose another")


def _link(folder: Path, runs: Mapping[str, FolderRun]) -> None:
    """In the layout of `pivotlab run`, so that the other commands can use what a study trained."""
    folder.mkdir(parents=True, exist_ok=True)
    for kind, run in runs.items():
        if (link := folder / kind).is_symlink():
            link.unlink()
        if not link.exists():  # a zip turns links into folders
            link.symlink_to(os.path.relpath(run.folder, folder))
