"""Sends a request, notes what is wrong with its answer, and undoes it in the database."""

import os
import re
from collections import defaultdict
from contextlib import contextmanager
from copy import deepcopy

import pytest
from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.urls import resolve

from tests.web.conftest import browser_of
from webapp.runs.models import Run

MODEL_OF_ID = {
    "cell_id": "console.SavedCell",
    "file_id": "runs.Artifact",
    "invitation_id": "accounts.Invitation",
    "object_id": "catalog.SavedObject",
    "pipeline_id": "runs.Pipeline",
    "scan_id": "shapes.Scan",
    "set_id": "shapes.ScanSet",
    "study_id": "studies.StudySweep",
    "sweep_id": "runs.Sweep",
    "task_id": "catalog.SavedTask",
    "token_id": "accounts.Token",
    "user_id": "accounts.User",
}
SIGNS_OF_A_REASON = ('role="alert"', 'class="error"', '"detail"')
PASSING_TABLES = ("accounts_passwordattempt", "catalog_feasibilitycheck", "django_session", "runs_fact")


class Probe:
    def __init__(self, owner, invitation):
        self.owner, self.invitation = owner, invitation
        self._faults = {}  # the first request that showed each
        self._browser = browser_of(owner)
        self._signed_in = deepcopy(self._browser.cookies)
        self._held = None
        self.statuses = defaultdict(set)  # by route
        self.ids = {
            name: list(apps.get_model(model).objects.order_by("pk").values_list("pk", flat=True)[:3])
            for name, model in MODEL_OF_ID.items()
        }
        one_of_each = {(run.kind, run.status, run.skill): run.pk for run in Run.objects.reverse()}
        self.ids["run_id"] = sorted(one_of_each.values())

    def send(self, route, method, call, *arguments):
        """`call` takes the arguments, and sends the request."""
        request, only_reads = (method, *arguments), method == "get"
        self._held = self._held or _holdings()
        with _undone():
            try:
                response = call(*arguments)
            except Exception as error:
                return self._note(route, request, f"{type(error).__name__}: {error!s:.80}")
            self.statuses[route].add(status := response.status_code)
            if status >= 500 and "No worker heard this Stop" not in response.text:
                self._note(route, request, status)
            if status in (400, 422) and not any(mark in response.text for mark in SIGNS_OF_A_REASON):
                self._note(route, request, f"{status}, with no reason")
            if not only_reads and status >= 400 and _holdings() != self._held:
                self._note(route, request, f"{status}, and yet it changed something")
        if not only_reads and status < 400:
            self._held = None  # files are not undone
        return response

    def page(self, method, path, fields=None):
        self._browser.cookies = deepcopy(self._signed_in)
        return self.send(resolve(path).route, method, getattr(self._browser, method), path, fields)

    def check(self):
        if self._faults:
            pytest.fail("\n".join(f"{fault}, for {request}" for fault, request in self._faults.items()), pytrace=False)

    def _note(self, route, request, fault):
        self._faults.setdefault(f"{route}: {fault}", re.sub(r"(.)\1{20,}", r"\1...", repr(request))[:400])


@contextmanager
def _undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def _holdings():
    with connection.cursor() as cursor:
        tables = sorted(set(connection.introspection.table_names(cursor)).difference(PASSING_TABLES))
        rows = [cursor.execute(f"SELECT * FROM {table}").fetchall() for table in tables]
    return rows, [(folder, files) for folder, _, files in os.walk(settings.DATA_DIR) if files]
