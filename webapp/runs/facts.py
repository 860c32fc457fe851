"""A run's parameters, results and tags as flat, indexed facts.

Parameters have the dotted keys of `--set` and include those of the runs it was made from, so that evaluations can be
grouped by `teacher.reward`. Results start with `result.`.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.db import connection, transaction

from pivotcore.specs.pipeline import flattened
from webapp.catalog.task_files import toml_literal
from webapp.runs import lineage
from webapp.runs.models import Fact, Run

RESULT = "result."
TAG = "tag"
MOST_CHARACTERS = 200

Row = tuple[int, str, float | None, str]  # run, key, number, text


def index_runs(runs: Sequence[Run]) -> None:
    """Everything about runs that have no facts yet. Their inputs must be saved."""
    ancestors = lineage.ancestor_ids([run.pk for run in runs])
    earlier = Run.objects.filter(pk__in=set[int]().union(*ancestors.values())).only("kind", "config").in_bulk()

    def rows_of(run: Run) -> Iterator[Row]:
        configs = {each.kind: each.config for each in [*map(earlier.__getitem__, sorted(ancestors[run.pk])), run]}
        parameters = flattened(configs) | flattened(run.task_values) | {"seed": run.config["seed"]}
        return _rows(run.pk, [*parameters.items(), *_results(run.summary or {}), *_tags(run)])

    _insert(row for run in runs for row in rows_of(run))


def index_results(run_id: int, summary: Mapping[str, Any]) -> None:
    _insert(_rows(run_id, _results(summary)))


def index_tags(run: Run) -> None:
    run.facts.filter(key=TAG).delete()
    _insert(_rows(run.pk, _tags(run)))


def as_text(value: object) -> str:
    """The same text for the same value, whether it was stored or typed."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_text, value))}]"
    if type(value) in (int, float):
        return repr(value).removesuffix(".0")
    return value if isinstance(value, str) else toml_literal(value)


def as_number(value: object) -> float | None:
    numbers: list[Any] = value if isinstance(value, list) and len(value) == 2 else [value]
    if all(type(number) in (int, float) and abs(number) <= sys.float_info.max for number in numbers):
        return float(sum(number / len(numbers) for number in numbers))
    return None


def _results(summary: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Not those by object, which would be thousands."""
    return [(key, value) for key, value in flattened(summary, RESULT).items() if ".by_object." not in key]


def _tags(run: Run) -> list[tuple[str, Any]]:
    return [(TAG, tag) for tag in run.tags]


def _rows(run_id: int, values: Iterable[tuple[str, Any]]) -> Iterator[Row]:
    for key, value in values:
        if value is not None and not (isinstance(value, list) and any(isinstance(row, dict) for row in value)):
            yield run_id, key[:MOST_CHARACTERS], as_number(value), as_text(value)[:MOST_CHARACTERS]


def _insert(rows: Iterable[Row]) -> None:
    """A sweep has tens of thousands, for which `bulk_create` would keep the database locked for seconds."""
    statement = f"INSERT INTO {Fact._meta.db_table} (run_id, key, number, text) VALUES (%s, %s, %s, %s)"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.executemany(statement, list(rows))
