"""Tasks in and out as TOML."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from pivotcore.specs.base import InputError
from pivotcore.specs.pipeline import read_task_file
from pivotcore.specs.task import Task


def as_toml(values: Mapping[str, Any], section: str = "") -> str:
    """TOML has no null, so unset keys are left out. A range stays on one line, which tomli_w would not do."""
    lines = [f"{key} = {_literal(value)}\n" for key, value in values.items() if not isinstance(value, dict | None)]
    for key, table in values.items():
        if isinstance(table, dict):
            lines += [f"\n[{section}{key}]\n", as_toml(table, f"{section}{key}.")]
    return "".join(lines)


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip()


def task_from_toml(content: bytes, filename: str) -> Task:
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        try:
            return Task.parse(read_task_file(Path(file.name)))
        except InputError as error:
            raise InputError(str(error).replace(file.name, filename)) from None
