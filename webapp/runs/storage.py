"""The runs' files: how much room they take, handing them out, and deleting them."""

import io
import shutil
import zipfile
from pathlib import Path

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.template.defaultfilters import filesizeformat
from pydantic import BaseModel

from pivotcore.specs.errors import InputError
from pivotcore.specs.stored import CHECKPOINT_FILE, RECORD_FILE
from webapp.accounts.models import User
from webapp.console.models import Session
from webapp.runs import selectors
from webapp.runs.models import ACTIVE, Artifact, Pipeline, Run, Status, Sweep

RESERVE_BYTES = 500 * 2**20  # for the database, and the checkpoint of a run in progress
POLICY_FILES = ("policy.safetensors", "student.safetensors")  # either is a controller by itself
BUNDLED_FILES = (*POLICY_FILES, "estimator.safetensors", RECORD_FILE)


class Disk(BaseModel):
    runs_bytes: int
    promised_bytes: int  # what queued and running runs are expected to add
    free_bytes: int
    total_bytes: int
    is_full: bool  # so that no run starts


def disk() -> Disk:
    usage = shutil.disk_usage(settings.DATA_DIR)
    return Disk(
        runs_bytes=Run.objects.aggregate(sum=Sum("size_bytes", default=0))["sum"],
        promised_bytes=Run.objects.filter(status__in=ACTIVE).aggregate(sum=Sum("expected_bytes", default=0))["sum"],
        free_bytes=usage.free,
        total_bytes=usage.total,
        is_full=is_full(),
    )


def is_full() -> bool:
    return shutil.disk_usage(settings.DATA_DIR).free < RESERVE_BYTES


def check_room(needed_bytes: int) -> None:
    now = disk()
    if needed_bytes > (spare_bytes := now.free_bytes - now.promised_bytes - RESERVE_BYTES):
        raise InputError(
            f"disk: this needs about {filesizeformat(needed_bytes)}, and {filesizeformat(max(0, spare_bytes))} is left "
            f"after the queue and a reserve of {filesizeformat(RESERVE_BYTES)}. Delete runs, or launch fewer"
        )


def largest_runs(count: int = 5) -> QuerySet[Run]:
    return Run.objects.filter(size_bytes__gt=0).order_by("-size_bytes")[:count]


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def mark_folder(run: Run) -> Path:
    run.folder.mkdir(parents=True, exist_ok=True)
    _mark(run).touch()
    return _mark(run)


def owns_folder(run: Run) -> bool:
    return _mark(run).exists()


def _mark(run: Run) -> Path:
    return run.folder / f".{run.uid}"


def note_code_version(run: Run, code_version: str) -> None:
    Run.objects.filter(pk=run.pk).update(code_version=code_version)


@transaction.atomic
def take_stock(run: Run) -> None:
    """Record the size and the files of a run whose process has ended."""
    if owns_folder(run) and Run.objects.filter(pk=run.pk).update(size_bytes=folder_bytes(run.folder)):
        run.artifacts.all().delete()
        files = (path for path in run.folder.glob("[!.]*") if path.is_file() and path.name != CHECKPOINT_FILE)
        Artifact.objects.bulk_create(
            Artifact(run=run, name=path.name, size_bytes=path.stat().st_size) for path in files
        )


def has_policy(run: Run) -> bool:
    return run.status == Status.FINISHED and any((run.folder / name).is_file() for name in POLICY_FILES)


def policy_bundle(run: Run) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as bundle:
        for name in BUNDLED_FILES:
            if (run.folder / name).is_file():
                bundle.write(run.folder / name, name)
    return content.getvalue()


def delete_run(run: Run, user: User, with_dependents: bool) -> None:
    with transaction.atomic():
        dependents = selectors.descendants(run)
        if dependents and not with_dependents:
            names = ", ".join(map(str, dependents))
            raise InputError(f"with_dependents: {run} feeds {names}; set this to delete them too")
        doomed = [run, *dependents]
        ids = [each.pk for each in doomed]
        for each in Run.objects.select_for_update().filter(pk__in=ids):
            if each.is_active:
                raise InputError(f"{each} is {each.status}; cancel it first")
            if each.created_by_id != user.pk and not user.is_operator:
                raise PermissionDenied(f"Someone else launched {each}, so only they or an operator can delete it.")
        if session := Session.objects.filter(inputs__in=ids).exclude(state=Session.State.CLOSED).first():
            raise InputError(f"The cell {session.cell} uses {run} or a run that was made from it; disconnect it first")
        touched = set(Pipeline.objects.filter(runs__in=ids))
        Run.objects.filter(pk__in=ids).delete()
        emptied = [pipeline for pipeline in touched if not pipeline.runs.exists()]
        Pipeline.objects.filter(pk__in=[pipeline.pk for pipeline in emptied]).delete()
        Sweep.objects.filter(pipelines=None).delete()
    for folder in [each.folder for each in doomed if owns_folder(each)] + [pipeline.folder for pipeline in emptied]:
        shutil.rmtree(folder, ignore_errors=True)
