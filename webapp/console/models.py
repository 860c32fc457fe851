from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse

from pivotcore.specs.episode import OVER_FORCE
from pivotcore.specs.panda_cell import AnyCell, PandaCell, parse_cell
from webapp.accounts.models import User
from webapp.catalog.models import SavedTask
from webapp.celery import SIMULATED_CELLS_QUEUE, cell_queue
from webapp.runs.models import Run


class SavedCell(models.Model):
    name = models.CharField(max_length=24, unique=True)
    values = models.JSONField()
    calibration = models.JSONField(null=True)

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("console", args=[self.pk])

    @cached_property
    def spec(self) -> AnyCell:
        return parse_cell(self.values)

    @property
    def is_pivoting(self) -> bool:
        return not isinstance(self.spec, PandaCell)

    @property
    def queue(self) -> str:
        return SIMULATED_CELLS_QUEUE if self.spec.robot.is_simulated else cell_queue(self.name)

    def admits(self, user: User) -> bool:
        """Whether this user may drive it."""
        return user.is_active and (user.can_write if self.spec.robot.is_simulated else user.is_operator)


class Session(models.Model):
    """One operator's use of a cell, with one controller and one object. Its trials form a series."""

    class State(models.TextChoices):
        QUEUED = "queued"
        OPEN = "open"
        CLOSED = "closed"

    cell = models.ForeignKey(SavedCell, models.PROTECT, related_name="sessions")
    operator = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    task = models.ForeignKey(SavedTask, models.PROTECT, related_name="+")
    inputs = models.ManyToManyField(Run, related_name="+")  # the policy, and the evaluation of it
    setup = models.JSONField()
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED)
    close_requested = models.BooleanField(default=False)
    reason = models.TextField(blank=True)  # why it closed, unless somebody asked for that
    worker = models.CharField(max_length=255, blank=True)
    seen_at = models.DateTimeField()  # when it was asked for or its worker last reported, by the database's clock

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("cell",), condition=~models.Q(state="closed"), name="one_session_per_cell"),
        )

    def __str__(self) -> str:
        return f"session {self.pk}"


class Trial(models.Model):
    class Verdict(models.TextChoices):
        SUCCESS = "success"
        FAILURE = "failure"
        VOID = "void"  # no fair attempt, so it counts neither way

    run = models.OneToOneField(Run, models.CASCADE, related_name="trial")
    session = models.ForeignKey(Session, models.PROTECT, related_name="trials")
    verdict = models.CharField(max_length=16, choices=Verdict, blank=True)  # the operator's

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return str(self.run)

    @property
    def may_be_clean(self) -> bool:
        """An operator can see how the box ended, but not what force it took."""
        summary = self.run.summary or {}
        return not summary.get("stop") and summary.get("cause") != OVER_FORCE


class LogEntry(models.Model):
    """Who armed, started and stopped. It outlives the runs and the accounts that it names."""

    cell = models.ForeignKey(SavedCell, models.PROTECT, related_name="log")
    action = models.CharField(max_length=32)
    by = models.CharField(max_length=150, blank=True)
    words = models.TextField(blank=True)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("-id",)

    def __str__(self) -> str:
        if self.action == "stopped":
            return f"Stopped: {self.words}"
        return (
            self.action.replace("-", " ").capitalize()
            + (self.by and f" by {self.by}")
            + (self.words and f": {self.words}")
        )
