"""A pipeline's result as a folder: one sub-folder per run, and `report.json`."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pivotcore.specs.errors import InputError, refusing_os_errors
from pivotcore.specs.job import Job, Reporter
from pivotcore.specs.kinds import KINDS, kinds_of, trained_kind
from pivotcore.specs.pipeline import MESHES_KEY, Pipeline, meshes_of, with_overrides
from pivotcore.specs.skills import AnyTask, parse_task
from pivotcore.specs.stored import CHECKPOINT_FILE, FORMAT_VERSION, RECORD_FILE, SHAPES_LINK, RunRecord, replacing
from pivotcore.stages.execute import execute
from pivotcore.stages.journal import journal


def read_records(folder: Path) -> dict[str, RunRecord]:
    paths = {kind: folder / kind / RECORD_FILE for kind in KINDS}
    return {kind: RunRecord.read(path) for kind, path in paths.items() if path.exists()}


def read_result(folder: Path) -> tuple[AnyTask, dict[str, Path]]:
    """The task that was trained on, and the folders of the finished runs."""
    finished = {kind: record for kind, record in read_records(folder).items() if record.summary is not None}
    if not finished:
        raise InputError(f"{folder}: holds no finished run of `pivotlab run`")
    task = finished[trained_kind(finished)].task
    if (name := meshes_of(values := task.model_dump(mode="json"))) and (meshes := folder / SHAPES_LINK / name).is_dir():
        task = parse_task(with_overrides(values, {MESHES_KEY: str(meshes.resolve())}))
    return task, {kind: folder / kind for kind in finished}


def check_has_controller(folder: Path, inputs: Mapping[str, Path], controller: str) -> None:
    if controller != "mpc" and controller not in inputs:  # which needs no training
        raise InputError(f"controller: {folder} holds no finished {controller}")


def check_meshes_exist(task: AnyTask) -> None:
    """So that a mistyped folder is refused before anything is written."""
    if (meshes := meshes_of(task.model_dump())) and not os.path.isdir(meshes):  # noqa: PTH112, as Path's can raise
        raise InputError(f"{MESHES_KEY}: {meshes} is not a folder")


def run_pipeline(
    pipeline: Pipeline, folder: Path, until: str, reporter_for: Callable[[str], Reporter]
) -> dict[str, dict[str, Any]]:
    """Run each kind up to `until`, and return the summaries by kind. Runs that the folder already holds with the
    same settings are kept or resumed, and no other result is ever overwritten."""
    kinds = kinds_of(pipeline.task.skill)
    if until not in kinds:
        raise InputError(f"--until: {until!r} is not one of {', '.join(kinds)}")
    check_meshes_exist(pipeline.task)
    summaries = _reusable_summaries(pipeline, folder)
    with refusing_os_errors(f"--out: {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        _write_report(pipeline, folder, summaries)
    for kind in list(kinds)[len(summaries) : list(kinds).index(until) + 1]:
        inputs = {name: folder / name for name in kinds[kind].inputs}
        with journal(folder / kind, reporter_for(kind)) as reporter:
            summaries[kind] = execute(kind, Job(pipeline.task, pipeline.configs[kind], inputs, folder / kind, reporter))
        _write_report(pipeline, folder, summaries)
    return summaries


def _reusable_summaries(pipeline: Pipeline, folder: Path) -> dict[str, dict[str, Any]]:
    summaries: dict[str, dict[str, Any]] = {}
    for kind, record in read_records(folder).items():
        if _is_of(pipeline, kind, record) and list(pipeline.configs).index(kind) == len(summaries):
            if record.summary is not None:
                summaries[kind] = record.summary
        elif record.summary is not None or (folder / kind / CHECKPOINT_FILE).exists():
            raise InputError(
                f"--out: {folder / kind} holds a run with another task, settings or inputs; "
                "choose another folder, or delete that run and those after it"
            )
    return summaries


def _is_of(pipeline: Pipeline, kind: str, record: RunRecord) -> bool:
    if record.task != pipeline.task or kind not in pipeline.configs:
        return False
    config = pipeline.configs[kind]
    defaults = type(config).model_construct().model_dump(mode="json")  # for settings newer than the record
    return defaults | record.config == config.model_dump(mode="json")


def _write_report(pipeline: Pipeline, folder: Path, summaries: dict[str, dict[str, Any]]) -> None:
    report = {"format_version": FORMAT_VERSION, "task": pipeline.task.model_dump(mode="json"), "stages": summaries}
    with replacing(folder / "report.json") as scratch:
        scratch.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
