"""What a stage function is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.skills import TaskType

Config = TypeVar("Config", bound=RunConfig, covariant=True)


class Reporter(Protocol):
    """Where a run tells how it is going. Plain text goes to `logging`."""

    def progress(self, done: int, total: int) -> None: ...

    def metrics(self, step: int, values: Mapping[str, float]) -> None: ...


@dataclass(frozen=True)
class Job(Generic[Config, TaskType]):
    task: TaskType
    config: Config
    inputs: Mapping[str, Path]  # folders of finished runs, by kind
    folder: Path
    reporter: Reporter
