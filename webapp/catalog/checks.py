"""Feasibility checks. A page asks again and again until it has its answer, so a lost message costs one more try."""

import hashlib
from datetime import timedelta
from importlib.metadata import version
from typing import Any

from django.utils import timezone

from pivotcore.specs.task import Task
from webapp.catalog.models import FeasibilityCheck
from webapp.celery import SHORT_QUEUE, wake

WANTED_FOR = timedelta(seconds=5)  # a check that nobody asks for any more was typed over
KEPT_FOR = timedelta(days=1)
ERROR_KEPT_FOR = timedelta(minutes=1)


def ask(spec: Task) -> FeasibilityCheck:
    nameless, now = spec.model_copy(update={"name": "check"}), timezone.now()
    digest = hashlib.sha256((version("pivotlab") + nameless.model_dump_json()).encode()).hexdigest()
    FeasibilityCheck.objects.filter(asked_at__lt=now - KEPT_FOR).delete()
    FeasibilityCheck.objects.filter(asked_at__lt=now - ERROR_KEPT_FOR).exclude(error="").delete()
    defaults = {"task_values": nameless.model_dump(mode="json"), "asked_at": now}
    check = FeasibilityCheck.objects.get_or_create(digest=digest, defaults=defaults)[0]
    if check.result is None and not check.error:
        FeasibilityCheck.objects.filter(pk=check.pk).update(asked_at=now)
        wake(SHORT_QUEUE)
    return check


def most_wanted() -> FeasibilityCheck | None:
    waiting = FeasibilityCheck.objects.filter(result__isnull=True, error="", asked_at__gt=timezone.now() - WANTED_FOR)
    return waiting.order_by("-asked_at").first()


def answer(check: FeasibilityCheck, result: dict[str, Any] | None = None, error: str = "") -> None:
    outcome = {"error": error} if result is None else {"result": result}
    FeasibilityCheck.objects.filter(pk=check.pk).update(**outcome)
