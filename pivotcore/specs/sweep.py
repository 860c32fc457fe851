"""The runs of many pipelines, of which identical ones are done once."""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Annotated, Any, Generic, TypeVar

from pydantic import Field, StrictInt

from pivotcore.specs.kinds import kinds_of
from pivotcore.specs.pipeline import Pipeline

Seed = Annotated[StrictInt, Field(ge=0, lt=2**32)]
Step = TypeVar("Step", bound=Hashable)  # whatever stands for a run: a row of the database, or a folder


class DistinctRuns(Generic[Step]):
    """`new_step` takes a kind, the values of its task and config, and its inputs."""

    def __init__(self, new_step: Callable[[str, dict[str, Any], dict[str, Any], list[Step]], Step]) -> None:
        self._new_step = new_step
        self._steps: dict[tuple[str, tuple[Step, ...]], Step] = {}

    @property
    def steps(self) -> list[Step]:
        """Each after its inputs."""
        return list(self._steps.values())

    def extend(self, earlier: Mapping[str, Step], pipeline: Pipeline, kinds: Iterable[str]) -> dict[str, Step]:
        """The `earlier` runs, and after them the pipeline's runs of these kinds."""
        steps, task_values = dict(earlier), pipeline.task.model_dump(mode="json")
        for kind in kinds:
            config = pipeline.configs[kind].model_dump(mode="json")
            inputs = [steps[name] for name in kinds_of(pipeline.task.skill)[kind].inputs if name in steps]
            identity = json.dumps([kind, task_values, config]), tuple(inputs)
            if identity not in self._steps:
                self._steps[identity] = self._new_step(kind, task_values, config, inputs)
            steps[kind] = self._steps[identity]
        return steps
