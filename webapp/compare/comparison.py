"""Runs side by side: what differs, and which group is better."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from ninja import Field
from pydantic import BaseModel

from pivotcore.specs import statistics
from pivotcore.specs.errors import InputError
from pivotcore.specs.kinds import ALL_KINDS
from pivotcore.specs.statistics import Scores
from webapp.runs.facts import RESULT
from webapp.runs.models import Run
from webapp.runs.search import FactValue, Found, Key, RunQuery, facts_by_run

MOST_RUNS = 200
MOST_JUDGED_GROUPS = 8
FEWEST_SEEDS = 5
ERROR_RATE = 0.05  # of calling any pair different when none is
HEADLINES = ("result.clean_success", "result.feasible", "result.seconds")
LOWER_IS_BETTER = (
    *("force", "seconds", "loss", "error", "steps_to", "episode_s", "causes", "reasons"),
    *("distance", "icp_angle", "missed", "loop_s", "gap", "differences"),
)


class CompareQuery(RunQuery):
    group: list[Key] = Field([], max_length=10, description="Parameters; runs that agree on them form a group")
    result: Key = Field("", description="The result that groups are judged by; by default clean success")


@dataclass
class Group:
    name: str
    runs: list[Run]
    colour: int


class GroupFigures(BaseModel):
    name: str
    colour: int
    runs: list[int]
    seeds: int  # with a value
    runs_without_value: int
    iqm: float | None  # of trials, the mean
    interval: tuple[float, float] | None  # 95%, by bootstrap; none with too few seeds
    lowest: float | None
    highest: float | None
    clean_count: int  # pooled over the runs that count their episodes
    episodes: int
    wilson_interval: tuple[float, float] | None

    @property
    def clean_share(self) -> float:
        return self.clean_count / self.episodes


class Verdict(BaseModel):
    first: str
    second: str
    seeds: tuple[int, int]
    probability_of_improvement: float | None = None  # that a seed of the first beats a seed of the second
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    better: str | None = None
    words: str


class Comparison:
    def __init__(self, query: CompareQuery) -> None:
        self.runs = Found(query)[: MOST_RUNS + 1]
        if len(self.runs) > MOST_RUNS:
            raise InputError(f"id: at most {MOST_RUNS} runs can be compared; narrow the search")
        if not query.sort:
            self.runs.reverse()
        self.group_keys = [key for key in query.group if key]
        self._result = query.result

    @cached_property
    def facts(self) -> dict[int, dict[str, FactValue]]:
        return facts_by_run(run.pk for run in self.runs)

    def text(self, run: Run, key: str) -> str:
        return fact.text if (fact := self.facts[run.pk].get(key)) else ""

    @cached_property
    def differing_keys(self) -> list[str]:
        keys = sorted({key for facts in self.facts.values() for key in facts if not key.startswith(RESULT)})
        return [key for key in keys if self._differs(key)]

    def _differs(self, key: str) -> bool:
        """Among the runs that have its stage, and whose skill has the key.

        An input's seed that only repeats the run's own does not count.
        """
        if len({facts.get(key) for facts in self.facts.values()}) == 1:  # as for most keys
            return False
        stage, having = key.partition(".")[0], {run.is_pivoting for run in self.runs if self.text(run, key)}
        runs = [run for run in self.runs if run.is_pivoting in having]
        runs = [run for run in runs if stage not in ALL_KINDS or self.text(run, f"{stage}.seed")]
        repeats = key.endswith(".seed") and all(self.text(run, key) == self.text(run, "seed") for run in runs)
        return len({self.text(run, key) for run in runs}) > 1 and not repeats

    @cached_property
    def result_keys(self) -> list[str]:
        facts = (fact for facts in self.facts.values() for fact in facts.values())
        numbers = {fact.key for fact in facts if fact.key.startswith(RESULT) and fact.number is not None}
        return sorted(key for key in numbers if not key.endswith("_interval"))

    @cached_property
    def result_key(self) -> str:
        return self._result or next((key for key in HEADLINES if key in self.result_keys), HEADLINES[0])

    @property
    def lower_is_better(self) -> bool:
        if "final_angle" in self.result_key:  # a pivoted box's is from lying flat, and any other's from its goal
            return not any(run.is_pivoting for run in self.runs)
        return any(word in self.result_key for word in LOWER_IS_BETTER)

    @cached_property
    def groups(self) -> list[Group]:
        """Runs of different kinds are never pooled, and a `rearrange` run is of another kind than a pivoting one."""
        if not self.group_keys:
            return [Group(str(run).capitalize(), [run], run.colour) for run in self.runs]
        several_kinds = len({(run.kind, run.is_pivoting) for run in self.runs}) > 1
        by_name = defaultdict(list)
        for run in self.runs:
            name = ", ".join(f"{key}={text}" for key in self.group_keys if (text := self.text(run, key)))
            kind = run.kind if run.is_pivoting else f"{run.skill} {run.kind}"
            by_name[f"{kind}: {name}" if several_kinds and name else name or kind].append(run)
        return [Group(name, runs, Run.colour_of(index + 1)) for index, (name, runs) in enumerate(by_name.items())]

    @cached_property
    def mixed_keys(self) -> list[str]:
        """Parameters that differ within a group, so that its spread is not that of seeds alone."""
        keys = (key for key in self.differing_keys if not key.endswith("seed"))
        return [key for key in keys if any(len({self.text(run, key) for run in g.runs}) > 1 for g in self.groups)]

    def value(self, run: Run) -> float | None:
        if fact := self.facts[run.pk].get(self.result_key):
            return fact.number
        # A summary lists only the causes of failure that occurred.
        tally = re.match(r"result\.(?:(teacher|unseen)\.)?(causes|reasons)\.", self.result_key)
        summary = run.summary or {}
        return 0 if tally and tally[2] in (summary.get(tally[1], {}) if tally[1] else summary) else None

    @cached_property
    def unit(self) -> str:
        return "trial" if self.runs and all(run.is_trial for run in self.runs) else "seed"

    def scores(self, group: Group) -> Scores:
        """One per seed or trial. Repeats of a seed, such as evaluations of one student, are no independent evidence."""
        by_seed = defaultdict(list)
        for run in group.runs:
            if (value := self.value(run)) is not None:
                trained = "teacher" if self.text(run, "evaluation.controller") == "teacher" else "student"
                seed = self.text(run, f"{trained}.seed") or self.text(run, "seed")
                by_seed[run.pk if run.is_trial else seed].append(value)
        return np.array([np.mean(values) for values in by_seed.values()])

    @cached_property
    def figures(self) -> list[GroupFigures]:
        return [self._figures(group) for group in self.groups]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        if len(self.groups) > MOST_JUDGED_GROUPS or (not self.group_keys and len(self.groups) > 2):
            return []
        pairs = list(itertools.combinations(self.groups, 2))
        return [self._verdict(*pair, ERROR_RATE / len(pairs)) for pair in pairs]

    def _figures(self, group: Group) -> GroupFigures:
        scores = self.scores(group)
        counted = [run.summary for run in group.runs if run.summary and "clean_count" in run.summary]
        clean_count, episodes = (sum(summary[key] for summary in counted) for key in ("clean_count", "episodes"))
        is_enough = len(scores) >= FEWEST_SEEDS
        centre = _mean if group.runs[0].is_trial else statistics.interquartile_mean
        return GroupFigures(
            name=group.name,
            colour=group.colour,
            runs=[run.pk for run in group.runs],
            seeds=len(scores),
            runs_without_value=sum(self.value(run) is None for run in group.runs),
            iqm=float(centre(scores)) if len(scores) else None,
            interval=statistics.bootstrap_interval(centre, scores) if is_enough else None,
            lowest=min(scores, default=None),
            highest=max(scores, default=None),
            clean_count=clean_count,
            episodes=episodes,
            wilson_interval=statistics.wilson_interval(clean_count, episodes) if episodes else None,
        )

    def _verdict(self, first: Group, second: Group, error_rate: float) -> Verdict:
        sign = -1 if self.lower_is_better else 1
        scores = sign * self.scores(first), sign * self.scores(second)
        if all(map(len, scores)) and statistics.probability_of_improvement(*scores) < 0.5:  # the one ahead goes first
            first, second, scores = second, first, scores[::-1]
        seeds = len(scores[0]), len(scores[1])
        verdict = Verdict(first=first.name, second=second.name, seeds=seeds, words=f"Too few {self.unit}s to tell")
        if min(seeds) >= FEWEST_SEEDS:
            verdict.probability_of_improvement = float(statistics.probability_of_improvement(*scores))
            verdict.interval = statistics.bootstrap_interval(statistics.probability_of_improvement, *scores)
            verdict.p_value = statistics.permutation_p_value(*scores)
            if verdict.p_value < error_rate:
                verdict.better = first.name
            verdict.words = f"{verdict.better} is better" if verdict.better else "No clear difference"
        return verdict


def _mean(scores: Scores) -> Scores:
    """A trial scores 0 or 1, so trimming would drop exactly the rare failures."""
    return np.asarray(scores.mean(axis=-1))


def table_rows(runs: Sequence[Run]) -> list[list[object]]:
    """A header, then every parameter and result of each run. Numbers stay numbers."""
    facts = facts_by_run(run.pk for run in runs)
    keys = sorted({key for own in facts.values() for key in own}, key=lambda key: (not key.startswith(RESULT), key))

    def cell(fact: FactValue | None) -> object:
        if fact is None or fact.number is None or not fact.is_one_number:
            return fact and fact.text
        return int(fact.number) if fact.number.is_integer() else fact.number

    rows = (
        [run.pk, run.kind, run.status, ", ".join(run.tags), run.notes, *map(cell, map(facts[run.pk].get, keys))]
        for run in runs
    )
    return [["id", "kind", "status", "tags", "notes", *keys], *rows]
