"""How long a run will take and how much it will store, by the most similar run that has finished."""

import math
from functools import cache
from typing import Any

from pivotcore.specs.pipeline import meshes_of
from webapp.catalog.models import SavedTask
from webapp.catalog.services import check_meshes
from webapp.runs.models import Run, Status

RECENT_RUNS = 100
WIDEST_RATIO = 10  # beyond this, starting up dominates one of the two runs
START_UP_S = 5
UNKNOWN_BYTES = 20 * 2**20


class Estimator:
    def __init__(self, task: SavedTask) -> None:
        self.has_guessed = False  # for some run that is like none that has finished
        self._task = task
        self._finished = cache(_finished_runs)
        self._nearest: dict[str, Run | None] = {}  # a sweep's seeds share theirs

    def new_run(self, kind: str, task_values: dict[str, Any], config: dict[str, Any]) -> Run:
        """Not yet saved. Whatever is launched comes through here."""
        run = Run(task=self._task, kind=kind, task_values=task_values, config=config, expected_bytes=UNKNOWN_BYTES)
        work, pace_s = run.kind_spec.work, run.kind_spec.pace_s
        if (likeness := repr((kind, run.skill, meshes_of(task_values), config | {"seed": 0}))) not in self._nearest:
            check_meshes(task_values)
            self._nearest[likeness] = _most_similar(run, self._finished(kind))
        nearest = self._nearest[likeness]
        if nearest and 1 / WIDEST_RATIO <= (ratio := work(config) / work(nearest.config)) <= WIDEST_RATIO:
            run.expected_s = (nearest.elapsed_s or 0) * ratio
            run.expected_bytes = round(nearest.size_bytes * max(1, ratio))
        else:
            run.expected_s = START_UP_S + pace_s * work(config)
            self.has_guessed = True
        return run


def _most_similar(run: Run, finished: list[Run]) -> Run | None:
    config, work = run.config, run.kind_spec.work

    def distance(past: Run) -> float:
        differences = sum(value != past.config[key] for key, value in config.items() if key != "seed")
        return float(differences + 2 * (run.skill != past.skill) + abs(math.log(work(config) / work(past.config))))

    return min((past for past in finished if past.config.keys() == config.keys()), key=distance, default=None)


def _finished_runs(kind: str) -> list[Run]:
    unbroken = Run.objects.filter(kind=kind, status=Status.FINISHED, attempt__lte=1)
    needed = unbroken.only("task_values", "config", "started_at", "ended_at", "size_bytes")
    return list(needed.order_by("-pk")[:RECENT_RUNS])
