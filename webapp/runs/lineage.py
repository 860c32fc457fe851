"""What runs were made from, and what was made from them, in one query for each generation."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache

from webapp.runs.models import Run

Link = Run.inputs.through  # from a run to one of its inputs


def ancestor_ids(run_ids: Collection[int]) -> dict[int, set[int]]:
    return _reachable(run_ids, "from_run", "to_run")


def descendant_ids(run_ids: Collection[int]) -> dict[int, set[int]]:
    return _reachable(run_ids, "to_run", "from_run")


def _reachable(run_ids: Collection[int], start: str, end: str) -> dict[int, set[int]]:
    nearest, asked, newest = defaultdict[int, set[int]](set), set[int](), set(run_ids)
    while newest:
        asked |= newest
        for run_id, other_id in Link.objects.filter(**{f"{start}__in": newest}).values_list(start, end):
            nearest[run_id].add(other_id)
        newest = set[int]().union(*nearest.values()) - asked

    @cache
    def reached(run_id: int) -> set[int]:
        return nearest[run_id].union(*map(reached, nearest[run_id]))

    return {run_id: reached(run_id) for run_id in run_ids}
