import uuid
from pathlib import Path
from urllib.parse import urlencode

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from pivotcore.specs.kinds import TRIAL, Kind, kind_named
from pivotcore.specs.skills import PIVOTING_SKILLS, skill_of
from pivotcore.specs.stored import FORMAT_VERSION, LOG_FILE
from webapp.catalog.models import SavedTask


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"


SERIES_COLOURS = 6
ACTIVE = (Status.QUEUED, Status.RUNNING)
UNSUCCESSFUL = (Status.FAILED, Status.CANCELLED)


class Run(models.Model):
    """One job of a kind. Only `lifecycle` changes its status."""

    task = models.ForeignKey(SavedTask, models.PROTECT, related_name="runs")
    kind = models.CharField(max_length=32)
    uid = models.UUIDField(default=uuid.uuid4)  # marks its folder, as another database would use the same ids
    task_values = models.JSONField()
    config = models.JSONField()
    format_version = models.PositiveSmallIntegerField(default=FORMAT_VERSION)
    inputs = models.ManyToManyField("self", symmetrical=False, related_name="dependents")

    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED, db_index=True)
    reason = models.TextField(blank=True)  # why it failed or was cancelled
    summary = models.JSONField(null=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    remaining_s = models.FloatField(null=True)  # while it runs, at the pace so far
    cancel_requested = models.BooleanField(default=False)
    attempt = models.PositiveIntegerField(default=0)  # a worker may write only to the attempt that it claimed
    worker = models.CharField(max_length=255, blank=True)
    heartbeats = models.BigIntegerField(default=0)  # a count, as clocks differ between machines and jump after sleep
    code_version = models.CharField(max_length=100, blank=True)

    expected_s = models.FloatField(null=True)
    expected_bytes = models.BigIntegerField(default=0)
    size_bytes = models.BigIntegerField(default=0)
    notes = models.TextField(blank=True)
    tags = models.JSONField(default=list)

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

    @staticmethod
    def colour_of(number: int) -> int:
        """One of the stylesheet's series colours."""
        return number % SERIES_COLOURS

    @property
    def colour(self) -> int:
        return self.colour_of(self.pk)

    @property
    def kind_spec(self) -> Kind:
        return kind_named(self.kind, self.skill)

    @property
    def skill(self) -> str:
        return skill_of(self.task_values)

    @property
    def is_pivoting(self) -> bool:
        return self.skill in PIVOTING_SKILLS

    @property
    def folder(self) -> Path:
        return Path(settings.DATA_DIR, "runs", str(self.pk))

    @property
    def log_path(self) -> Path:
        return self.folder / LOG_FILE

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def is_trial(self) -> bool:
        return self.kind == TRIAL.name

    @property
    def can_resume(self) -> bool:
        return self.status in UNSUCCESSFUL and not self.is_trial

    @property
    def elapsed_s(self) -> float | None:
        return ((self.ended_at or timezone.now()) - self.started_at).total_seconds() if self.started_at else None


class Sweep(models.Model):
    """A pipeline repeated over values and seeds."""

    task = models.ForeignKey(SavedTask, models.PROTECT, related_name="sweeps")
    axes = models.JSONField()  # the values of each dotted key
    seeds = models.JSONField()
    until = models.CharField(max_length=32)  # the kind that ends each pipeline
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Sweep {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("sweep", args=[self.pk])

    @property
    def grouped_query(self) -> str:
        """Its runs grouped by what it sweeps. With only seeds, they form one group by the task's name."""
        return urlencode({"sweep": self.pk, "group": list(self.axes) or ["name"]}, doseq=True)


class Pipeline(models.Model):
    """Runs that feed each other. A run can serve several pipelines."""

    task = models.ForeignKey(SavedTask, models.PROTECT, related_name="pipelines")
    sweep = models.ForeignKey(Sweep, models.CASCADE, null=True, related_name="pipelines")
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
        has_begun = any(run.ended_at and run.ended_at > self.created_at for run in self.runs.all())
        if statuses == {Status.FINISHED, Status.QUEUED} and has_begun:
            return Status.RUNNING  # between two of its runs
        precedence = (Status.RUNNING, Status.FAILED, Status.CANCELLED, Status.QUEUED)
        return next((status for status in precedence if status in statuses), Status.FINISHED)

    @property
    def judged(self) -> Run | None:
        """Its last run, once that has measured clean success."""
        last = max(self.runs.all(), key=lambda run: run.pk, default=None)
        return last if last and "clean_success_interval" in (last.summary or {}) else None


class MetricChunk(models.Model):
    """Consecutive points of one curve, as rows of little-endian doubles: step, seconds since the start, value.

    Unlike a row per point, this keeps NaN on every database and reads back in one copy.
    """

    run = models.ForeignKey(Run, models.CASCADE, related_name="metric_chunks")
    key = models.CharField(max_length=100)
    points = models.BinaryField()

    def __str__(self) -> str:
        return f"{self.key} of run {self.run_id}"


class Fact(models.Model):
    """A parameter, result or tag of a run, indexed so that lists can filter and sort by it. `facts` derives them."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="facts", db_index=False)
    key = models.CharField(max_length=200)
    number = models.FloatField(null=True)  # of a range, its middle
    text = models.CharField(max_length=200)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("run", "key", "text"), name="fact_once"),)
        indexes = (models.Index(fields=("key", "number", "text", "run")),)

    def __str__(self) -> str:
        return f"{self.key}={self.text}"


class Artifact(models.Model):
    """A file that a run left. Clients name it by id, never by path."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="artifacts")
    name = models.CharField(max_length=255)
    size_bytes = models.BigIntegerField()

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name


class Worker(models.Model):
    """What a worker last said about itself."""

    name = models.CharField(max_length=255)
    queue = models.CharField(max_length=32)
    cores = models.PositiveIntegerField()
    load = models.FloatField()  # of its machine: runnable processes, as a mean over a minute
    seen_at = models.DateTimeField()  # by the database's clock

    class Meta:
        ordering = ("-queue", "name")
        constraints = (models.UniqueConstraint(fields=("name", "queue"), name="worker_once"),)

    def __str__(self) -> str:
        return self.name
