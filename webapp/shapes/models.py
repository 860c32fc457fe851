from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse

SETS_FOLDER, SCANS_FOLDER = "shapes", "scans"  # in the data folder


class Stage(models.TextChoices):
    READING = "reading"
    UNCONFIRMED = "unconfirmed"  # waits for its unit
    SPLITTING = "splitting"  # into convex pieces
    READY = "ready"
    REFUSED = "refused"


BUSY = (Stage.READING, Stage.SPLITTING)


class ScanSet(models.Model):
    """Objects that a task can name. Once its units are confirmed, nobody can change it."""

    name = models.CharField(max_length=60)
    key = models.CharField(max_length=60, unique=True)  # its folder's name, and a task's `object.meshes`
    is_confirmed = models.BooleanField(default=False)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("shape-set", args=[self.pk])

    @property
    def folder(self) -> Path:
        """Of convex pieces, as `pivotlab shapes` writes them."""
        return Path(settings.DATA_DIR, SETS_FOLDER, self.key)

    @property
    def scans_folder(self) -> Path:
        """Of the uploaded files, and what pages draw of them."""
        return Path(settings.DATA_DIR, SCANS_FOLDER, self.key)

    @property
    def kept_scans(self) -> list["Scan"]:
        return [scan for scan in self.scans.all() if scan.stage != Stage.REFUSED]

    @property
    def stage(self) -> Stage:
        """That of the kept scan that is furthest behind."""
        stages = {scan.stage for scan in self.kept_scans}
        return next((stage for stage in Stage if stage in stages), Stage.REFUSED)


class Scan(models.Model):
    scan_set = models.ForeignKey(ScanSet, models.CASCADE, related_name="scans")
    name = models.CharField(max_length=60)  # of the object, and so of its folder
    filename = models.CharField(max_length=255)  # as it was uploaded
    stage = models.CharField(max_length=16, choices=Stage, default=Stage.READING, db_index=True)
    reason = models.TextField(blank=True)  # why it was refused
    unit = models.CharField(max_length=8, blank=True)
    measures = models.JSONField(null=True)  # of the file, once it has been read
    facts = models.JSONField(null=True)  # of the object, once it is ready
    claimed_until = models.DateTimeField(null=True)  # by a worker; after that, another may try

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return self.scan_set.scans_folder / str(self.pk)

    @property
    def upload_path(self) -> Path:
        return self.folder / f"upload{Path(self.filename).suffix.lower()}"

    @property
    def drawing_path(self) -> Path:
        return self.folder / "drawing.json"
