"""Versioned safetensors files. Nothing is pickled, so opening a file never runs code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from pivotcore.specs.errors import InputError
from pivotcore.specs.stored import FORMAT_VERSION, check_format_version, damaged, replacing

Arrays = dict[str, NDArray[Any]]


def save_arrays(path: Path, arrays: Mapping[str, NDArray[Any]], details: Mapping[str, Any]) -> None:
    """Write arrays, and `details` as JSON in the file's header."""
    header = {"pivotlab": json.dumps({"format_version": FORMAT_VERSION, **details})}
    with replacing(path) as scratch:
        save_file({name: np.asarray(array, order="C") for name, array in arrays.items()}, scratch, header)


def load_arrays(path: Path, *needed_details: str) -> tuple[Arrays, dict[str, Any]]:
    try:
        with safe_open(path, framework="numpy") as file:
            details = json.loads(file.metadata()["pivotlab"])
            check_format_version(details.pop("format_version"), path)
            if any(key not in details for key in needed_details):
                raise InputError(f"{path}: holds something else than its name says")
            return {name: file.get_tensor(name) for name in file.keys()}, details  # noqa: SIM118
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (SafetensorError, json.JSONDecodeError, KeyError, TypeError):
        raise damaged(path) from None
