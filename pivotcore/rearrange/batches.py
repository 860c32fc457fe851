"""Dataclasses whose arrays have a row for each episode."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np

from pivotcore.trials.interfaces import Rows

Batch = TypeVar("Batch")


def take_rows(batch: Batch, rows: Rows | int) -> Batch:
    if is_dataclass(batch) and not isinstance(batch, type):
        return replace(batch, **{own.name: take_rows(getattr(batch, own.name), rows) for own in fields(batch)})
    return cast(Batch, batch[rows] if isinstance(batch, np.ndarray) else batch)


def put_rows(batch: Any, rows: Rows, part: Any) -> None:
    if is_dataclass(batch):
        for own in fields(batch):
            put_rows(getattr(batch, own.name), rows, getattr(part, own.name))
    elif isinstance(batch, np.ndarray):
        batch[rows] = part
