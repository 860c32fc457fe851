"""A task with a config for each kind of run, built from a task file, a preset and dotted overrides."""

import copy
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from pivotcore.specs.base import InputError
from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.configs.demos import DemosConfig
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.kinds import KINDS
from pivotcore.specs.presets import preset_values
from pivotcore.specs.task import Task

UNSET = "unset"  # TOML has no null
MAX_TASK_BYTES = 100_000


@dataclass(frozen=True)
class Pipeline:
    task: Task
    configs: dict[str, RunConfig]  # by kind, in the order they run


def read_task_file(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return read_task(file, str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_task(file: IO[bytes], name: str) -> dict[str, Any]:
    content = file.read(MAX_TASK_BYTES + 1)
    if len(content) > MAX_TASK_BYTES:
        raise InputError(f"{name}: a task file holds at most {MAX_TASK_BYTES} bytes")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not valid TOML: {error}") from None


def parse_value(text: str) -> Any:
    """A value is TOML; a bare word is a string."""
    if text == UNSET:
        return None
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` texts."""
    values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise InputError(f"{assignment}: expected KEY=VALUE, such as object.mass_kg=0.3")
        values[key] = parse_value(text)
    return values


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested `values` by dotted key."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def with_overrides(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of nested `values` in which each dotted key of `overrides` is set."""
    merged = copy.deepcopy(dict(values))
    for dotted_key, value in overrides.items():
        *sections, key = dotted_key.split(".")
        table = merged
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, dict):
                raise InputError(f"{dotted_key}: {section} is a value, not a table")
        table[key] = value
    return merged


def build_pipeline(
    task_values: Mapping[str, Any],
    preset: str = "default",
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
    until: str = "evaluation",
) -> Pipeline:
    """Validate everything before anything starts. Overrides win over the preset, and the preset over the task."""
    overrides = overrides or {}
    if misplaced := sorted(KINDS.keys() & task_values.keys()):
        raise InputError(f"{misplaced[0]}: unknown key; a run's settings are not part of the task")
    skill = overrides.get("skill", task_values.get("skill"))
    values = {**task_values, **{name: {"seed": seed} for name in KINDS}}
    values = with_overrides(with_overrides(values, preset_values(preset, skill)), overrides)
    configs = {name: kind.config.parse(values.pop(name), prefix=name) for name, kind in KINDS.items()}
    demos, teacher = cast(DemosConfig, configs["demos"]), cast(TeacherConfig, configs["teacher"])
    if until != "demos":
        teacher.check_plans(demos.model)
    return Pipeline(Task.parse(values), configs)
