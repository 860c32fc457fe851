"""Tasks in and out as TOML."""

from collections.abc import Mapping
from typing import IO, Any

import tomli_w

from pivotcore.specs.pipeline import UNSET, flattened, read_task, with_overrides
from pivotcore.specs.skills import AnyTask, parse_task, skill_of


def as_toml(values: Mapping[str, Any], section: str = "") -> str:
    """TOML has no null, so unset keys are left out. A range stays on one line, which tomli_w would not do."""
    lines = [f"{key} = {toml_literal(value)}\n" for key, value in values.items() if not isinstance(value, dict | None)]
    for key, table in values.items():
        if isinstance(table, dict):
            lines += [f"\n[{section}{key}]\n", as_toml(table, f"{section}{key}.")]
    return "".join(lines)


def toml_literal(value: object) -> str:
    if value is None:
        return UNSET
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml_literal(key)} = {toml_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_literal, value))}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip()


def task_as_toml(values: Mapping[str, Any]) -> str:
    """An unset key is named if leaving it out would give it a default."""
    defaults = flattened(parse_task({"name": "Defaults", "skill": skill_of(values)}).model_dump())
    named = [key for key, value in flattened(values).items() if value is None and defaults.get(key) is not None]
    return as_toml(with_overrides(values, dict.fromkeys(named, UNSET)))


def task_from_toml(file: IO[bytes], filename: str) -> AnyTask:
    return parse_task(read_task(file, filename))
