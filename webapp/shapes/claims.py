"""How workers take scans and hand them back. A claim expires, so a dead worker's scan is taken by another."""

import shutil
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from webapp.shapes.models import BUSY, Scan, Stage


def claim_next(seconds: float) -> Scan | None:
    """Reading comes first, as someone is waiting to see the result."""
    now = timezone.now()
    free = Scan.objects.filter(Q(claimed_until=None) | Q(claimed_until__lt=now), stage__in=BUSY)
    for scan in free.select_related("scan_set").order_by("stage", "pk"):
        scan.claimed_until = now + timedelta(seconds=seconds)
        if free.filter(pk=scan.pk, stage=scan.stage).update(claimed_until=scan.claimed_until):
            return scan
    return None


def release(scan: Scan) -> None:
    _held(scan).update(claimed_until=None)


def refuse(scan: Scan, cause: str) -> None:
    _held(scan).update(claimed_until=None, stage=Stage.REFUSED, reason=f"{scan.filename}: {cause}")


@transaction.atomic
def finish_reading(scan: Scan, measures: dict[str, Any], drawing: Path) -> None:
    if _held(scan).update(claimed_until=None, stage=Stage.UNCONFIRMED, measures=measures):
        drawing.replace(scan.drawing_path)


@transaction.atomic
def finish_splitting(scan: Scan, facts: dict[str, Any], drawing: Path, pieces: Path) -> None:
    if _held(scan).update(claimed_until=None, stage=Stage.READY, facts=facts):
        drawing.replace(scan.drawing_path)
        scan.scan_set.folder.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(scan.scan_set.folder / scan.name, ignore_errors=True)  # of an attempt that was not recorded
        pieces.replace(scan.scan_set.folder / scan.name)


def _held(scan: Scan) -> QuerySet[Scan]:
    return Scan.objects.filter(pk=scan.pk, claimed_until=scan.claimed_until)
