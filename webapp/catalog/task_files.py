"""Tasks in and out as TOML."""

from collections.abc import Mapping
from typing import IO, Any

import tomli_w

from pivotcore.specs.pipeline import UNSET, read_task
from pivotcore.specs.task import Task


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


def task_from_toml(file: IO[bytes], filename: str) -> Task:
    return Task.parse(read_task(file, filename))
