from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse

from pivotcore.specs.skills import PIVOTING_SKILLS, AnyTask, parse_task, skill_of
from webapp.catalog.objects import ObjectSpec


class SavedTask(models.Model):
    """A task that can be edited. Each run keeps a copy of it as it was at the start."""

    values = models.JSONField()  # with every default written out, so that an upgrade cannot change it
    archived = models.BooleanField(default=False)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("task", args=[self.pk])

    @property
    def name(self) -> str:
        return str(self.values["name"])

    @cached_property
    def spec(self) -> AnyTask:
        return parse_task(self.values)

    @property
    def skill(self) -> str:
        return skill_of(self.values)

    @property
    def is_pivoting(self) -> bool:
        return self.skill in PIVOTING_SKILLS


class SavedObject(models.Model):
    """A measured box. A task made from it takes a copy."""

    values = models.JSONField()
    archived = models.BooleanField(default=False)
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("edit-object", args=[self.pk])

    @property
    def name(self) -> str:
        return str(self.values["name"])

    @cached_property
    def spec(self) -> ObjectSpec:
        return ObjectSpec.parse(self.values)


class FeasibilityCheck(models.Model):
    """A question for the short-work queue and, once it has one, its answer."""

    digest = models.CharField(max_length=64, unique=True)  # of the task, so that asking again costs nothing
    task_values = models.JSONField()
    asked_at = models.DateTimeField()
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"feasibility check {self.pk}"
