"""A sweep or a study of many runs takes as many queries and messages as one of few."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from webapp.runs import hints
from webapp.runs.models import Run

from .test_studies import work


def counts_of(*requests):
    counts = []
    for request in requests:
        with CaptureQueriesContext(connection) as queries:
            assert request().status_code < 300
        # SQLite takes only so many rows in one INSERT.
        counts.append(sum(not query["sql"].startswith("INSERT") for query in queries))
    return counts


def test_starting_reading_cancelling_and_resuming_a_sweep(api, task):
    def counts(seeds):
        sweep = api("post", "sweeps", body := {"task": task.pk, "seeds": list(range(seeds))}).json()["id"]
        return counts_of(
            lambda: api("post", "sweeps", body),
            lambda: api("get", "pipelines"),
            lambda: api("post", f"sweeps/{sweep}/cancel"),
            lambda: api("post", f"sweeps/{sweep}/resume"),
        )

    assert counts(1) == counts(6)


def test_reading_a_study_and_the_curves_of_a_group(api, task):
    def counts(seeds):
        study = api("post", "studies", {"task": task.pk, "name": "progress-terms", "seeds": seeds}).json()["id"]
        work()
        curves = f"compare/curves?sweep={study}&kind=teacher&group=name&key=success"
        return counts_of(lambda: api("get", f"studies/{study}"), lambda: api("get", curves))

    assert counts(1) == counts(2)


@pytest.mark.parametrize(("seeds", "are_named"), [([0], True), ([0, 1, 2], False)])
def test_pages_hear_of_many_runs_once(api, task, monkeypatch, django_capture_on_commit_callbacks, seeds, are_named):
    monkeypatch.setattr(hints, "tell_pages", (told := []).append)
    with django_capture_on_commit_callbacks(execute=True):
        api("post", "sweeps", {"task": task.pk, "seeds": seeds})
    assert told == ([run.pk for run in Run.objects.all()] if are_named else [0])
