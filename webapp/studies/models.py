from django.db import models
from django.urls import reverse

from webapp.runs.models import Sweep


class StudySweep(Sweep):
    """A study that was started. As a sweep, it is cancelled, resumed, searched and compared like any other.

    Look it up by `id`. Its `pk` is a link, and Django raises when a link is compared with a number that is too large.
    """

    name = models.CharField(max_length=64)
    task_name = models.CharField(max_length=200)  # as it was at the start
    settings = models.JSONField()
    conditions = models.JSONField()  # each with `condition`, `randomised` and the ids of its `pipelines`

    def __str__(self) -> str:
        return f"Study {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])
