from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from pivotcore.specs.kinds import KINDS, Kind
from pivotcore.specs.stored import FORMAT_VERSION
from webapp.catalog.models import SavedTask


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (Status.QUEUED, Status.RUNNING)
UNSUCCESSFUL = (Status.FAILED, Status.CANCELLED)


class Run(models.Model):
    """One job of a kind. Only `lifecycle` changes its status."""

    task = models.ForeignKey(SavedTask, models.PROTECT, related_name="runs")
    kind = models.CharField(max_length=32)
    task_values = models.JSONField()
    config = models.JSONField()
    format_version = models.PositiveSmallIntegerField(default=FORMAT_VERSION)
    inputs = models.ManyToManyField("self", symmetrical=False, related_name="dependents")

    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED, db_index=True)
    reason = models.TextField(blank=True)  # why it failed or was cancelled
    summary = models.JSONField(null=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    cancel_requested = models.BooleanField(default=False)
    worker = models.CharField(max_length=255, blank=True)
    heartbeats = models.BigIntegerField(default=0)  # a count, as clocks differ between machines and jump after sleep

    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return f"{self.kind} run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def kind_spec(self) -> Kind:
        return KINDS[self.kind]

    @property
    def folder(self) -> Path:
        return Path(settings.DATA_DIR, "runs", str(self.pk))

    @property
    def log_path(self) -> Path:
        return self.folder / "log.txt"

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def elapsed_s(self) -> float | None:
        return ((self.ended_at or timezone.now()) - self.started_at).total_seconds() if self.started_at else None

    @property
    def remaining_s(self) -> float | None:
        """At the pace so far."""
        if self.status != Status.RUNNING or not 0 < self.done < self.total:
            return None
        return (self.elapsed_s or 0) * (self.total - self.done) / self.done


class Pipeline(models.Model):
    """Runs that feed each other. A run can serve several pipelines."""

    task = models.ForeignKey(SavedTask, models.PROTECT, related_name="pipelines")
    preset = models.CharField(max_length=64)
    seed = models.BigIntegerField()
    overrides = models.JSONField()
    runs = models.ManyToManyField(Run, related_name="pipelines")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Pipeline {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("pipeline", args=[self.pk])

    @property
    def folder(self) -> Path:
        return Path(settings.DATA_DIR, "pipelines", str(self.pk))

    @property
    def status(self) -> str:
        statuses = {run.status for run in self.runs.all()}
        if statuses == {Status.FINISHED, Status.QUEUED}:
            return Status.RUNNING  # between two of its runs
        precedence = (Status.RUNNING, Status.FAILED, Status.CANCELLED, Status.QUEUED)
        return next((status for status in precedence if status in statuses), Status.FINISHED)

    @property
    def result(self) -> dict[str, Any] | None:
        """The summary of its evaluation, once that has finished."""
        return next((run.summary for run in self.runs.all() if run.kind == "evaluation"), None)


class MetricChunk(models.Model):
    """Consecutive points of one curve, as rows of little-endian doubles: step, seconds since the start, value.

    Unlike a row per point, this keeps NaN on every database and reads back in one copy.
    """

    run = models.ForeignKey(Run, models.CASCADE, related_name="metric_chunks")
    key = models.CharField(max_length=100)
    points = models.BinaryField()

    def __str__(self) -> str:
        return f"{self.key} of run {self.run_id}"
