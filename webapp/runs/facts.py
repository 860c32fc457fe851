"""A run's parameters, results and tags as flat, indexed facts.

Parameters have the dotted keys of `--set` and include those of the runs it was made from, so that evaluations can be
grouped by `teacher.reward`. Results start with `result.`.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pivotcore.specs.pipeline import flattened
from webapp.catalog.task_files import toml_literal
from webapp.runs.models import Fact, Run

RESULT = "result."
TAG = "tag"
MOST_CHARACTERS = 200


def parameters_of(run: Run, ancestors: Iterable[Run]) -> dict[str, Any]:
    configs = {each.kind: each.config for each in [*ancestors, run]}
    return flattened(configs) | flattened(run.task_values) | {"seed": run.config["seed"]}


def index_parameters(run: Run, ancestors: Iterable[Run]) -> None:
    Fact.objects.bulk_create(_facts(run.pk, parameters_of(run, ancestors).items()))


def index_results(run_id: int, summary: Mapping[str, Any]) -> None:
    """Not those by object, which would be thousands."""
    results = ((key, value) for key, value in flattened(summary, RESULT).items() if ".by_object." not in key)
    Fact.objects.bulk_create(_facts(run_id, results))


def index_tags(run: Run) -> None:
    run.facts.filter(key=TAG).delete()
    Fact.objects.bulk_create(_facts(run.pk, ((TAG, tag) for tag in run.tags)))


def as_text(value: object) -> str:
    """The same text for the same value, whether it was stored or typed."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_text, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value if isinstance(value, str) else toml_literal(value)


def as_number(value: object) -> float | None:
    numbers: list[Any] = value if isinstance(value, list) and len(value) == 2 else [value]
    if all(type(number) in (int, float) and abs(number) <= sys.float_info.max for number in numbers):
        return float(sum(number / len(numbers) for number in numbers))
    return None


def _facts(run_id: int, values: Iterable[tuple[str, Any]]) -> Iterator[Fact]:
    for key, value in values:
        if value is not None and not (isinstance(value, list) and any(isinstance(row, dict) for row in value)):
            text = as_text(value)[:MOST_CHARACTERS]
            yield Fact(run_id=run_id, key=key[:MOST_CHARACTERS], number=as_number(value), text=text)
