"""Finding runs by any parameter, result, tag or word."""

import re
import shlex
from collections.abc import Iterable
from typing import Annotated, NamedTuple

from django.db.models import F, Q, QuerySet
from ninja import Field, Schema

from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import parse_value
from webapp.runs.facts import TAG, as_number, as_text
from webapp.runs.models import Fact, Pipeline, Run, Status

Id = Annotated[int, Field(ge=1, lt=2**63)]
Key = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]

MOST_TERMS = 20
LOOKUPS = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
CONDITION = re.compile(r"([\w.]+)(<=|>=|!=|=|<|>)(.*)")


class RunQuery(Schema):
    id: list[Id] = Field([], max_length=1000)
    task: Id | None = None
    sweep: Id | None = None
    kind: Key | None = None
    status: Status | None = None
    q: str = Field(
        "",
        max_length=1000,
        pattern=r"^[^\x00]*$",
        description="Conditions such as `teacher.reward=dynamics result.clean_success>0.8 tag=best`, and words to "
        "find in task names, tags and notes",
    )
    sort: Key = Field("", description="A parameter or result, with `-` before it for largest first; by default newest")


class Found:
    """The runs of a query, in order, to be counted or sliced. Those without the sorted value come last."""

    def __init__(self, query: RunQuery) -> None:
        self._runs = Run.objects.filter(*_filters(query))
        self._sort = query.sort

    def __len__(self) -> int:
        return self._runs.count()

    def __getitem__(self, part: slice) -> list[Run]:
        ids = self.ids(part.start or 0, part.stop)
        runs = Run.objects.in_bulk(ids)
        return [runs[run_id] for run_id in ids if run_id in runs]

    def ids(self, start: int, stop: int) -> list[int]:
        newest = self._runs.order_by("-pk").values_list("pk", flat=True)
        key = self._sort.removeprefix("-")
        if key in ("", TAG):
            return list(newest[start:stop])
        # Two queries, as an outer join could not read the facts in the order of their index.
        order = [F(f"facts__{name}") for name in ("number", "text", "run_id")]
        having = newest.filter(facts__key=key).order_by(*(by.desc() if key != self._sort else by.asc() for by in order))
        ids = list(having[start:stop])
        if len(ids) < stop - start:
            skipped = 0 if ids else start - having.count()
            ids += newest.exclude(pk__in=_runs_with(key=key))[skipped : skipped + stop - start - len(ids)]
        return ids


class FactValue(NamedTuple):
    """A comparison reads tens of thousands, for which model instances are too slow."""

    key: str
    number: float | None
    text: str

    @property
    def is_one_number(self) -> bool:
        return self.number is not None and not self.text.startswith("[")


def facts_by_run(run_ids: Iterable[int], keys: Iterable[str] | None = None) -> dict[int, dict[str, FactValue]]:
    found: dict[int, dict[str, FactValue]] = {run_id: {} for run_id in run_ids}
    facts = Fact.objects.filter(run_id__in=list(found)).exclude(key=TAG)
    wanted = facts if keys is None else facts.filter(key__in=keys)
    for run_id, key, number, text in wanted.values_list("run_id", "key", "number", "text"):
        found[run_id][key] = FactValue(key, number, text)
    return found


def keys_of(run_ids: Iterable[int]) -> list[str]:
    return sorted(Fact.objects.filter(run_id__in=run_ids).exclude(key=TAG).values_list("key", flat=True).distinct())


def _filters(query: RunQuery) -> list[Q]:
    exact = query.model_dump(include={"task", "kind", "status"}, exclude_none=True)
    filters = [Q(**exact), *map(_term_filter, _terms(query.q))]
    if query.id:
        filters.append(Q(pk__in=query.id))
    if query.sweep:
        filters.append(Q(pk__in=Pipeline.runs.through.objects.filter(pipeline__sweep=query.sweep).values("run_id")))
    return filters


def _terms(text: str) -> list[str]:
    lexer = shlex.shlex(re.sub(r"\s*(<=|>=|!=|=|<|>|,)\s*", r"\1", text), posix=True)
    lexer.whitespace_split, lexer.quotes, lexer.commenters, lexer.escape = True, '"', "", ""
    try:
        terms = list(lexer)
    except ValueError:
        raise InputError("q: a quotation mark is not closed") from None
    if len(terms) > MOST_TERMS:
        raise InputError(f"q: holds at most {MOST_TERMS} terms")
    return terms


def _term_filter(term: str) -> Q:
    if not (condition := CONDITION.fullmatch(term)):
        return Q(pk__in=_runs_with(key__in=("name", TAG), text__icontains=term)) | Q(notes__icontains=term)
    key, operator, text = condition.groups()
    if key != TAG and Fact.objects.exists() and not Fact.objects.filter(key=key).exists():
        raise InputError(f"q: no run has {key}; keys look like teacher.reward, object.mass_kg or result.clean_success")
    value = parse_value(text)
    if operator not in LOOKUPS:
        equal = Q(pk__in=_runs_with(key=key, text__in=[text, as_text(value)]))
        return equal if operator == "=" else ~equal
    if (number := as_number(value)) is None:
        raise InputError(f"q: {key}{operator} needs a number, got {text!r:.60}")
    return Q(pk__in=_runs_with(key=key, **{f"number__{LOOKUPS[operator]}": number}))


def _runs_with(**conditions: object) -> QuerySet[Fact, int]:
    return Fact.objects.filter(**conditions).values_list("run_id", flat=True)
