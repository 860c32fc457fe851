from typing import Any, TypeVar
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from pydantic import ValidationError

from pivotcore.specs.errors import InputError
from pivotcore.specs.kinds import ALL_KINDS
from webapp.compare.comparison import FEWEST_SEEDS, MOST_JUDGED_GROUPS, CompareQuery, Comparison
from webapp.paging import page_of
from webapp.runs.curves import curve_labels
from webapp.runs.models import Status, Sweep
from webapp.runs.search import CONDITION, Found, RunQuery, facts_by_run, keys_of
from webapp.spec_form import messages_by_key

Query = TypeVar("Query", bound=RunQuery)

LISTS = ("id", "group")
FIXED_COLUMNS = ("name", "seed", "result.clean_success", "result.seconds")
RECENT_SWEEPS = 10


def run_list(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {
        "kinds": ALL_KINDS,
        "statuses": Status.values,
        "selection": urlencode(_given(request, *RunQuery.model_fields)),
        "kept": _given(request, "id", "task", "sweep", "sort", "column"),
    }
    try:
        query = _parse(RunQuery, request)
        page = page_of(request, Found(query))
    except InputError as error:
        return render(request, "compare/runs.html", context | {"error": str(error)}, status=422)
    run_ids = [run.pk for run in page]
    searched = [found[1] for term in query.q.split() if (found := CONDITION.match(term))]
    asked = [*request.GET.getlist("column"), *searched, query.sort.removeprefix("-")]
    keys = keys_of(run_ids)
    columns = [key for key in dict.fromkeys(asked) if key in keys and key not in FIXED_COLUMNS]
    facts = facts_by_run(run_ids, columns)
    rows = [(run, [facts[run.pk].get(key) for key in columns]) for run in page]
    return render(
        request, "compare/runs.html", context | {"page": page, "rows": rows, "columns": columns, "keys": keys}
    )


def compare_page(request: HttpRequest) -> HttpResponse:
    query = _parse(CompareQuery, request)
    if not query.model_fields_set & RunQuery.model_fields.keys() and "all" not in request.GET:
        sweeps = Sweep.objects.select_related("task").order_by("-pk")[:RECENT_SWEEPS]
        return render(request, "compare/compare.html", {"sweeps": sweeps})
    found = Comparison(query)
    colours = {run.pk: group.colour for group in found.groups for run in group.runs}
    context = {
        "found": found,
        "kept": (selection := _given(request, *RunQuery.model_fields)),
        "selection": urlencode(selection),
        "grouped_query": urlencode(selection + _given(request, "group")),
        "group_choices": list(dict.fromkeys([*found.group_keys, *found.differing_keys])),
        "rows": [
            (run, colours[run.pk], [found.text(run, key) for key in found.differing_keys], found.value(run))
            for run in found.runs
        ],
        "curves": curve_labels(found.runs),
        "step_label": ", ".join(dict.fromkeys(run.kind_spec.step_label for run in found.runs)),
        "kinds": ALL_KINDS,
        "fewest_seeds": FEWEST_SEEDS,
        "most_groups": MOST_JUDGED_GROUPS,
    }
    return render(request, "compare/compare.html", context)


def _given(request: HttpRequest, *names: str) -> list[tuple[str, str]]:
    return [(name, value) for name in names for value in request.GET.getlist(name) if value]


def _parse(schema: type[Query], request: HttpRequest) -> Query:
    """A form sends its empty fields too."""
    given = {key: list(filter(None, values)) for key, values in request.GET.lists() if any(values)}
    try:
        return schema.model_validate({key: values if key in LISTS else values[-1] for key, values in given.items()})
    except ValidationError as error:
        raise InputError("; ".join(map(": ".join, messages_by_key(error.errors()).items()))) from None
