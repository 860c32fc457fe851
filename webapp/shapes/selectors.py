"""The sets that a task can use, and what uses one."""

from pathlib import Path

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize

from pivotcore.specs.errors import InputError
from webapp.catalog.models import SavedTask
from webapp.runs.models import Run
from webapp.shapes.models import BUSY, ScanSet, Stage


def ready_sets() -> QuerySet[ScanSet]:
    return ScanSet.objects.filter(scans__stage=Stage.READY).exclude(scans__stage__in=BUSY).distinct()


def set_choices() -> list[tuple[str, str]]:
    """For each set, the value of a task's `object.meshes`, and a label."""
    sets = ready_sets().order_by("key").prefetch_related("scans")
    return [(own.key, f"{own.name} ({len(own.kept_scans)} object{pluralize(own.kept_scans)})") for own in sets]


def set_folder(value: str) -> Path:
    if found := ready_sets().filter(key=value).first():
        return found.folder
    if ScanSet.objects.filter(key=value).exists():
        raise InputError(f"object.meshes: the set {value!r} is not ready; see it under Shapes")
    raise InputError(f"object.meshes: no set of shapes is called {value!r:.80}; upload scans under Shapes")


def tasks_using(scan_set: ScanSet) -> QuerySet[SavedTask]:
    return SavedTask.objects.filter(values__object__meshes=scan_set.key).order_by("pk")


def runs_using(scan_set: ScanSet) -> QuerySet[Run]:
    return Run.objects.filter(task_values__object__meshes=scan_set.key)
