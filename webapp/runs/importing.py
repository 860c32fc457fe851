"""Taking in a folder that `pivotlab run` wrote, as finished runs."""

import json
import re
import shutil
import tempfile
import zipfile
from collections import defaultdict
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from pivotcore.specs.episode import read_episode_index
from pivotcore.specs.errors import InputError
from pivotcore.specs.kinds import KINDS, Kind, kind_named, kinds_of
from pivotcore.specs.skills import TASK_MODELS
from pivotcore.specs.stored import METRICS_FILE, RECORD_FILE, ZIP_ERRORS, RunRecord, StoredMetrics
from webapp.accounts.models import User
from webapp.catalog.models import SavedTask
from webapp.catalog.services import find_or_add_task
from webapp.runs import curves, services, storage
from webapp.runs.meshes import drop_paths_from_weights, without_path
from webapp.runs.models import Pipeline, Run, Status
from webapp.runs.summaries import Counts

MAX_UNPACKED_BYTES = 1_000_000_000
MOST_FILES = 5000
RUN_FILE = re.compile(rf"({'|'.join(KINDS)})/(episodes/)?\w[\w.-]{{0,100}}")


def import_archive(file: IO[bytes], user: User) -> Pipeline:
    """The folder as a zip file. Only names that a run writes are unpacked."""
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as scratch:
        try:
            _unpack(zipfile.ZipFile(file), Path(scratch))
            return import_folder(Path(scratch), user)
        except InputError as error:
            raise InputError(str(error).replace(scratch, "file")) from None
        except ZIP_ERRORS as error:
            raise InputError(f"file: cannot unpack it as a zip file: {error}") from None


def _unpack(archive: zipfile.ZipFile, folder: Path) -> None:
    tops = {name.removesuffix("report.json") for name in archive.namelist() if Path(name).name == "report.json"}
    if len(tops) != 1:
        raise InputError("file: expected a zip of one folder that `pivotlab run` wrote, with its report.json")
    top = tops.pop()
    members = [member for member in archive.infolist() if RUN_FILE.fullmatch(member.filename.removeprefix(top))]
    unpacked_bytes = sum(member.file_size for member in members)
    if unpacked_bytes > MAX_UNPACKED_BYTES or len(members) > MOST_FILES:
        raise InputError(f"file: may unpack to at most {MAX_UNPACKED_BYTES:,} bytes in {MOST_FILES} files")
    storage.check_room(2 * unpacked_bytes)
    for member in members:
        member.filename = member.filename.removeprefix(top)
        archive.extract(member, folder)


def import_folder(folder: Path, user: User) -> Pipeline:
    records = _finished_records(folder)
    storage.check_room(sum(storage.folder_bytes(folder / kind) for kind in records))
    first = next(iter(records.values()))
    with ExitStack() as undo, transaction.atomic():
        task = find_or_add_task(first.task, user)
        runs: dict[str, Run] = {}
        for kind, record in records.items():
            run = services.add_run(
                _as_run(record, task, user), [runs[name] for name in kinds_of(task.skill)[kind].inputs]
            )
            if run.folder.exists():
                raise InputError(f"{run.folder} holds a run of another database")
            undo.callback(shutil.rmtree, run.folder, ignore_errors=True)
            _copy(folder, kind, run)
            if not run.is_pivoting:
                record.write(run.folder / RECORD_FILE)
            drop_paths_from_weights(run.folder)  # which also refuses weights that are damaged
            _take_curves(folder / kind / METRICS_FILE, run)
            storage.take_stock(run)
            runs[kind] = run
        fields = {"preset": "imported", "seed": first.config["seed"], "overrides": {}}
        [pipeline] = services.add_pipelines([(Pipeline(task=task, created_by=user, **fields), runs.values())])
        undo.pop_all()
    return pipeline


def _kinds_in(folder: Path) -> dict[str, Kind]:
    first = next((path for kind in KINDS if (path := folder / kind / RECORD_FILE).is_file()), None)
    return kinds_of(RunRecord.read(first).task.skill) if first else {}


def _finished_records(folder: Path) -> dict[str, RunRecord]:
    records = {}
    for kind in (kinds := _kinds_in(folder)):
        path = folder / kind / RECORD_FILE
        # Through JSON again, in which NaN becomes null.
        record = path.is_file() and RunRecord.model_validate(json.loads(RunRecord.read(path).model_dump_json()))
        if not record or record.summary is None:
            break
        seconds = record.summary.get("seconds")
        if record.kind != kind or not (isinstance(seconds, int | float) and 0 <= seconds < 1e9):
            raise InputError(f"{path}: is not the record of a finished {kind} run")
        if kinds_of(record.task.skill) is not kinds:
            raise InputError(f"{path}: is of another skill than the runs before it")
        record.task = without_path(record.task)
        record.config = kinds[kind].config.parse(record.config, prefix=f"{path}: config").model_dump(mode="json")
        Counts.parse(record.summary, prefix=f"{path}: summary")
        read_episode_index(folder / kind)
        records[kind] = record
    if not records:
        raise InputError(f"{folder}: holds no finished run of `pivotlab run`")
    return records


def _as_run(record: RunRecord, task: SavedTask, user: User) -> Run:
    now = timezone.now()
    return Run(
        task=task,
        kind=record.kind,
        task_values=record.task.model_dump(mode="json"),
        config=record.config,
        status=Status.FINISHED,
        summary=record.summary,
        created_by=user,
        started_at=now - timedelta(seconds=(record.summary or {})["seconds"]),
        ended_at=now,
    )


def _copy(folder: Path, kind: str, run: Run) -> None:
    """Links are left behind, as they could publish any file of this machine."""
    storage.mark_folder(run)
    for path in (folder / kind).rglob("*"):
        if path.is_file() and not path.is_symlink() and RUN_FILE.fullmatch(path.relative_to(folder).as_posix()):
            copy = run.folder / path.relative_to(folder / kind)
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)


def _take_curves(path: Path, run: Run) -> None:
    points = defaultdict[str, list[curves.Point]](list)
    # Of any skill, as a pivoting student may be a world action model too.
    declared = {curve.key for skill in TASK_MODELS for curve in kind_named(run.kind, skill).curves}
    for row in sorted(StoredMetrics.read(path).rows if path.is_file() else [], key=lambda row: row.step):
        for key in declared & row.values.keys():
            points[key].append((row.step, row.seconds, row.values[key]))
    curves.append_points(run.pk, points)
