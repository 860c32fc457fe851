from collections.abc import Iterator, Sequence

from django.http import HttpRequest, HttpResponse
from django.utils.text import slugify
from ninja import Query, Router
from pydantic import BaseModel

from pivotcore.specs.errors import InputError
from webapp.compare.comparison import CompareQuery, Comparison, GroupFigures, Verdict, table_rows
from webapp.compare.overlay import CurveQuery, Line, lines
from webapp.runs.api import as_json
from webapp.runs.curves import read_points_by_run
from webapp.runs.search import Found, Key, RunQuery
from webapp.transfers import csv_download

MOST_EXPORTED_RUNS = 10_000

router = Router(tags=["compare"])


class ComparisonOut(BaseModel):
    differences: dict[str, dict[int, str]]  # the parameters that differ, each by run
    mixed_keys: list[str]  # those that differ within a group
    result: str
    lower_is_better: bool
    groups: list[GroupFigures]
    verdicts: list[Verdict]


@router.get("/compare", response=ComparisonOut)
def compare(request: HttpRequest, query: Query[CompareQuery]) -> ComparisonOut:
    found = Comparison(query)
    return ComparisonOut(
        differences={key: {run.pk: found.text(run, key) for run in found.runs} for key in found.differing_keys},
        mixed_keys=found.mixed_keys,
        result=found.result_key,
        lower_is_better=found.lower_is_better,
        groups=found.figures,
        verdicts=found.verdicts,
    )


@router.get("/compare/curves", response=list[Line], url_name="overlay")
def overlay(request: HttpRequest, query: Query[CompareQuery], curve: Query[CurveQuery]) -> HttpResponse:
    """One curve of each run or group."""
    return as_json(lines(Comparison(query).groups, curve))


@router.get("/compare/runs.csv", url_name="runs-csv")
def export_runs(request: HttpRequest, query: Query[RunQuery]) -> HttpResponse:
    """Every parameter and result."""
    if len(found := Found(query)) > MOST_EXPORTED_RUNS:
        raise InputError(f"q: at most {MOST_EXPORTED_RUNS} runs can be exported at once; narrow the search")
    return csv_download(table_rows(found[:MOST_EXPORTED_RUNS]), "runs.csv")


@router.get("/compare/curves.csv", url_name="curves-csv")
def export_curves(request: HttpRequest, query: Query[CompareQuery], key: Key) -> HttpResponse:
    """Every point of one curve, neither thinned nor smoothed. The keys of `group` follow as further columns."""
    return csv_download(_curve_rows(Comparison(query), key), f"{slugify(key) or 'curve'}.csv")


def _curve_rows(found: Comparison, key: str) -> Iterator[Sequence[object]]:
    yield "run", "step", "seconds", key, *found.group_keys
    groups = {run.pk: [found.text(run, own) for own in found.group_keys] for run in found.runs}
    for run_id, points in read_points_by_run(list(groups), key).items():
        yield from ((run_id, int(step), *rest, *groups[run_id]) for step, *rest in points.tolist())
