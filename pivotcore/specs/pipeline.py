"""A task with a config for each kind of run, built from a task file, a preset and dotted overrides."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.configs.demos import DemosConfig
from pivotcore.specs.configs.rearrange import RearrangeEvaluationConfig, RearrangeStudentConfig
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.errors import InputError, refusing_os_errors
from pivotcore.specs.kinds import KINDS, kinds_of
from pivotcore.specs.presets import preset_values
from pivotcore.specs.skills import AnyTask, parse_task, skill_of
from pivotcore.specs.task import Task

UNSET = "unset"  # TOML has no null
MAX_TASK_BYTES = 100_000
MESHES_KEY = "object.meshes"


@dataclass(frozen=True)
class Pipeline:
    task: AnyTask
    configs: dict[str, RunConfig]  # by kind, in the order they run


def read_task_file(path: Path) -> dict[str, Any]:
    with refusing_os_errors(path), path.open("rb") as file:
        return with_absolute_meshes(read_task(file, str(path)), path.parent)


def read_task(file: IO[bytes], name: str) -> dict[str, Any]:
    content = file.read(MAX_TASK_BYTES + 1)
    if len(content) > MAX_TASK_BYTES:
        raise InputError(f"{name}: a task file holds at most {MAX_TASK_BYTES} bytes")
    try:
        values = tomllib.loads(text := content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not valid TOML: {error}{_quoted_line(text, error)}") from None
    if isinstance(table := values.get("object"), dict):  # leaving out `radius_m` would give it its default
        values["object"] = {key: None if value == UNSET else value for key, value in table.items()}
    return values


def _quoted_line(text: str, error: Exception) -> str:
    """Its `repr` shows what an editor hides, such as a no-break space. Only the message holds the line's number."""
    found, lines = re.search(r"\(at line (\d+), column \d+\)$", str(error)), text.split("\n")
    return f" in {lines[int(found[1]) - 1].rstrip()!r:.80}" if found else ""


def meshes_of(task_values: Mapping[str, Any]) -> str | None:
    """Of a valid task with its defaults written out."""
    return cast(str | None, task_values["object"].get("meshes"))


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


def parse_changes(assignments: Iterable[str] | None) -> dict[str, Any]:
    """What a command was given with `--set`."""
    return with_absolute_meshes(parse_assignments(assignments or []), Path())


def with_absolute_meshes(values: Mapping[str, Any], base: Path, key: str = MESHES_KEY) -> dict[str, Any]:
    """Nested or dotted `values`, so that a result names the same folder wherever it is used from."""
    section, _, inner_key = key.partition(".")
    located = dict(values)
    if inner_key and isinstance(values.get(section), dict):
        located[section] = with_absolute_meshes(values[section], base, inner_key)
    if isinstance(folder := values.get(key), str) and folder:
        try:
            located[key] = str((base / Path(folder).expanduser()).resolve())
        except (ValueError, RuntimeError, OSError):
            raise InputError(f"{MESHES_KEY}: {folder!r:.60} is not a folder") from None
    return located


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested `values` by dotted key."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def with_overrides(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Nested `values` with each dotted key of `overrides` set. Only the tables that change are copied."""
    merged = dict(values)
    for dotted_key, value in overrides.items():
        *sections, key = dotted_key.split(".")
        table = merged
        for section in sections:
            if not isinstance(inner := table.get(section, {}), dict):
                raise InputError(f"{dotted_key}: {section} is a value, not a table")
            table[section] = dict(inner)
            table = table[section]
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
    skill = skill_of({**task_values, **overrides})
    kinds = kinds_of(skill)
    values = {**task_values, **{name: {"seed": seed} for name in kinds}}
    values = with_overrides(with_overrides(values, preset_values(preset, skill)), overrides)
    configs = {name: kind.config.parse(values.pop(name), prefix=name) for name, kind in kinds.items()}
    if absent := sorted(KINDS.keys() & values.keys()):
        raise InputError(f"{absent[0]}: the {skill} skill has no such run")
    if "demos" in configs and until != "demos":
        cast(TeacherConfig, configs["teacher"]).check_plans(cast(DemosConfig, configs["demos"]).model)
    if isinstance(student := configs["student"], RearrangeStudentConfig):
        student.require_usable()
        student.require_usable(cast(RearrangeEvaluationConfig, configs["evaluation"]).track)
    if isinstance(task := parse_task(values), Task):
        task.camera.require_near()
    return Pipeline(task, configs)
