"""What defines a study, and what its user may change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field, StrictInt

from pivotcore.specs.base import Spec
from pivotcore.specs.skills import PIVOTING_SKILLS, AnyTask
from pivotcore.specs.sweep import Seed
from pivotcore.specs.task import Task
from pivotcore.studies.findings import Analysis
from pivotcore.studies.results import Condition, Results

MOST_SEEDS = 20
PAPER_BOX = Task(name="The paper's box")


@dataclass(frozen=True)
class Study:
    name: str
    question: str
    source: str  # where its paper has it
    method: str
    budget: Mapping[str, Any]  # by dotted key; a preset and the user's overrides win over it
    seeds: int  # of each condition, unless the user asks for another number
    conditions: Callable[[Any], list[Condition]]  # given a task of one of its skills
    analyse: Callable[[Results], Analysis]  # must cope with conditions that have not finished
    skills: tuple[str, ...] = PIVOTING_SKILLS  # of the tasks that it accepts
    default_task: AnyTask = PAPER_BOX


class StudySettings(Spec):
    preset: str = "default"
    seed: Seed = Field(0, description="The first seed")
    seeds: StrictInt | None = Field(None, ge=1, le=MOST_SEEDS, description="How many; by default the study's own")
    overrides: dict[str, Any] = Field({}, description="Values by dotted key, as for `pivotlab run --set`")
