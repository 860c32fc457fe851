"""One archive of the database, runs and scans. It restores into SQLite or PostgreSQL, whichever it came from."""

import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.core.paginator import Paginator
from django.core.serializers.base import DeserializationError
from django.db import IntegrityError, connection, transaction

from pivotcore.specs.errors import InputError
from pivotcore.specs.stored import replacing
from webapp.catalog.models import SavedObject, SavedTask
from webapp.runs import facts, services
from webapp.runs.models import Pipeline, Run
from webapp.shapes.models import SCANS_FOLDER, SETS_FOLDER, ScanSet

RUNS_AT_ONCE = 1000
DUMP = "database.jsonl"
APPS = ("runs", "console", "studies", "shapes")
MODELS = ("accounts.User", "accounts.Token", "catalog.SavedTask", "catalog.SavedObject", *APPS)
FOLDERS = ("runs", SETS_FOLDER, SCANS_FOLDER)
DERIVED = ("runs.Fact", "runs.Worker")


def back_up(path: Path) -> None:
    """Safe while the app runs: the rows are those of one moment, and files are replaced only whole."""
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as scratch, replacing(path) as partial:
        with _one_moment():
            call_command("dumpdata", *MODELS, exclude=DERIVED, format="jsonl", output=f"{scratch}/{DUMP}", verbosity=0)
            folders = [run.folder for run in Run.objects.only("pk")]
            folders += [folder for own in ScanSet.objects.all() for folder in (own.folder, own.scans_folder)]
        partial.touch(0o600)
        with tarfile.open(partial, "w") as archive:
            archive.add(Path(scratch, DUMP), DUMP)
            for file in (file for folder in folders for file in folder.rglob("*") if file.suffix != ".partial"):
                try:
                    archive.add(file, file.relative_to(settings.DATA_DIR), recursive=False)
                except FileNotFoundError:
                    continue  # such as the checkpoint of a run that has just finished


@contextmanager
def _one_moment() -> Iterator[None]:
    """A snapshot to read from. Django's own transaction would lock SQLite, and so silence every run's heartbeat."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _check_end(archive: tarfile.TarFile) -> None:
    """tarfile takes a header that is cut off or garbled for the end, and would leave out the files after it."""
    last = archive.getmembers()[-1]
    archive.fileobj.seek(last.offset_data + last.size + -last.size % tarfile.BLOCKSIZE)
    if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError


def restore_from(path: Path) -> None:
    folders = [Path(settings.DATA_DIR, name) for name in FOLDERS]
    has_rows = any(model.objects.exists() for model in (Run, SavedTask, SavedObject, ScanSet))
    if has_rows or any(any(folder.glob("*")) for folder in folders):
        raise InputError(f"--data: {settings.DATA_DIR} or its database is in use already; restore into a new one")
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as scratch, transaction.atomic():
        try:
            with tarfile.open(path) as archive:
                archive.getmember(DUMP)
                _check_end(archive)
                archive.extractall(scratch, filter="data")
            call_command("loaddata", f"{scratch}/{DUMP}", verbosity=0)
        except (tarfile.TarError, EOFError, KeyError, DeserializationError, IntegrityError):
            raise InputError(f"{path}: damaged, or not written by `pivotlab backup`") from None
        for runs in Paginator(Run.objects.all(), RUNS_AT_ONCE):
            facts.index_runs(runs)
        for folder in folders:
            folder.mkdir(exist_ok=True)
            for own in Path(scratch, folder.name).glob("*"):
                shutil.move(own, folder)
        for pipeline in Pipeline.objects.prefetch_related("runs").iterator(RUNS_AT_ONCE):
            services.link_folders(pipeline, pipeline.runs.all())
