"""Making, confirming and deleting sets of scans."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction
from django.utils.text import slugify

from pivotcore.specs.errors import InputError
from pivotcore.specs.scans import Measures, check_file, object_name
from pivotcore.specs.units import UNITS_M
from webapp.accounts.models import User
from webapp.celery import SHORT_QUEUE, wake
from webapp.runs.storage import check_room
from webapp.shapes import selectors
from webapp.shapes.models import Scan, ScanSet, Stage

MOST_SCANS = 100  # in a set; Django takes no more files in one request either
LONGEST_NAME = 60

Uploads = Sequence["UploadedFile[bytes]"]


@transaction.atomic
def create_set(name: str, files: Uploads, user: User) -> ScanSet:
    name = " ".join(name.split())
    key = slugify(name, allow_unicode=True)[:LONGEST_NAME]
    if not key or len(name) > LONGEST_NAME or not name.isprintable():
        raise InputError(f"name: needs a letter or a digit, and at most {LONGEST_NAME} printable characters")
    try:
        scan_set = ScanSet.objects.create(name=name, key=key, created_by=user)
    except IntegrityError:
        raise InputError(f"name: there is a set called {key!r} already") from None
    if scan_set.folder.exists() or scan_set.scans_folder.exists():
        raise InputError(f"name: the data folder holds files of another set called {key!r}")
    try:
        add_scans(scan_set, files)
    except BaseException:
        shutil.rmtree(scan_set.scans_folder, ignore_errors=True)
        raise
    return scan_set


@transaction.atomic
def add_scans(scan_set: ScanSet, files: Uploads) -> None:
    """A file that is no scan, such as a texture that was chosen with one, is listed as refused."""
    _hold_unconfirmed(scan_set)
    reasons = list(map(_reason_to_refuse, files))
    if all(reasons):
        raise InputError("; ".join(reasons) or "files: choose at least one scan")
    names = list(scan_set.scans.values_list("name", flat=True))
    if len(names) + len(files) > MOST_SCANS:
        raise InputError(f"files: a set holds at most {MOST_SCANS} scans")
    check_room(sum(file.size or 0 for file in files))
    for file, reason in sorted(zip(files, reasons, strict=True), key=lambda pair: bool(pair[1])):
        names.append(object_name(str(file.name), names))
        stage = Stage.REFUSED if reason else Stage.READING
        scan = scan_set.scans.create(name=names[-1], filename=str(file.name), stage=stage, reason=reason)
        if not reason:
            scan.folder.mkdir(parents=True, exist_ok=True)
            with scan.upload_path.open("wb") as kept:
                kept.writelines(file.chunks())
    transaction.on_commit(lambda: wake(SHORT_QUEUE))


def _reason_to_refuse(file: "UploadedFile[bytes]") -> str:
    try:
        check_file(PurePath(str(file.name)), file.size or 0)
    except InputError as error:
        return str(error)
    return ""


def remove_scan(scan: Scan, user: User) -> None:
    _check_may_delete(scan.scan_set, user)
    with transaction.atomic():
        _hold_unconfirmed(scan.scan_set)
        Scan.objects.filter(pk=scan.pk).delete()
    shutil.rmtree(scan.folder, ignore_errors=True)


@transaction.atomic
def confirm_units(scan_set: ScanSet, units: Mapping[str, str]) -> None:
    """`units` has one for each scan that was read, by its name. So nobody confirms a scan that they have not seen."""
    _hold_unconfirmed(scan_set)
    if scan_set.scans.filter(stage=Stage.READING).exists():
        raise InputError("units: some scans are still being read")
    if not (scans := list(scan_set.scans.filter(stage=Stage.UNCONFIRMED))):
        raise InputError("units: no scan of this set could be read")
    if unknown := units.keys() - {scan.name for scan in scans}:
        raise InputError(f"units: no scan called {min(unknown)!r:.80} waits for its unit")
    for scan in scans:
        if (unit := units.get(scan.name)) not in UNITS_M:
            raise InputError(f"units: {scan.name} needs one of {', '.join(UNITS_M)}")
        Measures.model_validate(scan.measures).check_unit(unit, scan.name)
        Scan.objects.filter(pk=scan.pk).update(unit=unit, stage=Stage.SPLITTING)
    scan_set.is_confirmed = True
    scan_set.save(update_fields=["is_confirmed"])
    transaction.on_commit(lambda: wake(SHORT_QUEUE))


def delete_set(scan_set: ScanSet, user: User) -> None:
    _check_may_delete(scan_set, user)
    with transaction.atomic():
        if task := selectors.tasks_using(scan_set).first():
            raise InputError(f"{scan_set}: task {task.pk}, {task.name}, uses it; give that task other objects first")
        if run := selectors.runs_using(scan_set).first():
            raise InputError(f"{scan_set}: {run} uses it; delete the runs that do first")
        ScanSet.objects.filter(pk=scan_set.pk).delete()
    for folder in (scan_set.folder, scan_set.scans_folder):
        shutil.rmtree(folder, ignore_errors=True)


def _hold_unconfirmed(scan_set: ScanSet) -> None:
    """Until the transaction ends."""
    if not ScanSet.objects.select_for_update().filter(pk=scan_set.pk, is_confirmed=False):
        raise InputError(f"{scan_set}: its units are confirmed, so it cannot change; make a new set")


def _check_may_delete(scan_set: ScanSet, user: User) -> None:
    if scan_set.created_by_id != user.pk and not user.is_operator:
        raise PermissionDenied(f"Someone else uploaded {scan_set}, so only they or an operator can delete from it.")
