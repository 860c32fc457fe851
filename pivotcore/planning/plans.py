"""Plans in SI units and the task's frame. Importing this loads no solver."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np

from pivotcore.specs.errors import InputError
from pivotcore.tensor_files import load_arrays, save_arrays
from pivotcore.trials.interfaces import Floats

PLANS_FILE = "plans.safetensors"
TRAJECTORIES = ("pose", "fingertip_m", "force_n", "contacts")

Model = Literal["dynamic", "kinematic"]


@dataclass(frozen=True)
class Plan:
    """One plan of T steps. Axis 1 of the last three fields is the surface: the table, then the wall or lip."""

    pose: Floats  # (T+1, 3)
    fingertip_m: Floats  # (T+1, 2)
    force_n: Floats  # (T+1, 2)
    contacts: Floats  # (T+1, 2)
    surface_points_m: Floats  # (T+1, 2, 2): where each surface's force acts
    surface_forces_n: Floats  # (T+1, 2, 2): of each surface on the box

    @property
    def peak_force_n(self) -> float:
        return float(np.linalg.norm(self.force_n, axis=1).max())


@dataclass(frozen=True)
class PlanSet:
    """The N plans of a `demos` run. Each starts flat, touching the wall or lip at y = 0, and ends standing."""

    properties: Floats  # (N, 7): columns PROPERTIES
    pose: Floats  # (N, T+1, 3): columns POSE, of the box's centre
    fingertip_m: Floats  # (N, T+1, 2): centre of the round tip, one radius off the face
    force_n: Floats  # (N, T+1, 2): of the finger on the box; zeros in a kinematic plan
    contacts: Floats  # (N, T+1, 2): 1 where the box touches the table, and the wall or lip
    model: Model

    def __len__(self) -> int:
        return len(self.properties)

    @classmethod
    def stack(cls, properties: Floats, plans: Sequence[Plan], model: Model) -> Self:
        arrays = {name: np.stack([getattr(plan, name) for plan in plans]) for name in TRAJECTORIES}
        return cls(properties=properties, model=model, **arrays)

    def save(self, folder: Path) -> None:
        arrays = {name: getattr(self, name) for name in ("properties", *TRAJECTORIES)}
        save_arrays(folder / PLANS_FILE, arrays, {"model": self.model})

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays, details = load_arrays(folder / PLANS_FILE)
        if arrays.keys() != {"properties", *TRAJECTORIES} or "model" not in details:
            raise InputError(f"{folder / PLANS_FILE}: holds no plans")
        return cls(model=details["model"], **arrays)
