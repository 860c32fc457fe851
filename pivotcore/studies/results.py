"""A study's conditions and what they measured, whether their runs lie in a folder or in the database."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from pivotcore.specs.base import Spec
from pivotcore.specs.statistics import Estimate, Scores, share_over_seeds

Rule = Literal["success", "clean_success"]
Points = tuple[Scores, Scores]  # steps and values


class Condition(Spec):
    """One row of a study. It is a pipeline for each seed."""

    labels: dict[str, str]  # what sets it apart, in words; the keys are columns of results.csv
    overrides: dict[str, Any]  # by dotted key
    world: dict[str, Any] = Field({}, description="Changes to the task that only the evaluation meets")
    one_seed: bool = False
    paper: str = ""  # the paper's figure, as printed

    @property
    def name(self) -> str:
        return ", ".join(self.labels.values())

    @property
    def slug(self) -> str:
        return re.sub("[^a-z0-9]+", "-", self.name.lower()).strip("-")


@dataclass(frozen=True)
class FinishedRun:
    summary: Mapping[str, Any]
    folder: Path
    curve: Callable[[str], Points]


@dataclass(frozen=True)
class Result:
    condition: Condition
    randomised: bool  # if not, every episode would be the same, so there is one and its outcome is exact
    planned_seeds: int
    seeds: list[dict[str, FinishedRun]]  # the pipelines that have finished, each by kind
    url: str = ""

    @property
    def is_finished(self) -> bool:
        return len(self.seeds) == self.planned_seeds

    def runs(self, kind: str = "evaluation") -> list[FinishedRun]:
        return [runs[kind] for runs in self.seeds]

    def figures(self, key: str, kind: str = "evaluation") -> list[Any]:
        """One per seed."""
        return [run.summary[key] for run in self.runs(kind)]

    @property
    def episodes(self) -> int:
        return sum(self.figures("episodes"))

    @property
    def causes(self) -> Counter[str]:
        return sum(map(Counter, self.figures("causes")), Counter[str]())

    def counts(self, rule: Rule) -> list[int]:
        return [round(run.summary[rule] * run.summary["episodes"]) for run in self.runs()]

    def share(self, rule: Rule) -> Estimate:
        share = share_over_seeds(self.counts(rule), self.figures("episodes"))
        is_exact = not self.randomised and len(set(self.counts(rule))) == 1  # seeds may still disagree
        return Estimate(share.value, share.value, share.value) if is_exact else share

    def training_means(self, rule: Rule) -> Scores:
        """For each seed, the mean height of its teacher's learning curve: the sooner it learned, the higher."""
        curves = (run.curve(rule) for run in self.runs("teacher"))
        return np.array([np.interp(np.linspace(0, steps[-1], 1000), steps, shares).mean() for steps, shares in curves])


class Results(list[Result]):
    def where(self, **labels: str) -> "Results":
        return Results(result for result in self if labels.items() <= result.condition.labels.items())

    def one(self, **labels: str) -> Result:
        [result] = self.where(**labels)
        return result

    def levels(self, key: str) -> list[str]:
        return list(dict.fromkeys(result.condition.labels[key] for result in self))

    @property
    def begun(self) -> "Results":
        """Those with at least one finished seed."""
        return Results(result for result in self if result.seeds)
