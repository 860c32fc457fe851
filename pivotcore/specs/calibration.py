"""What the guided calibration found out about a cell."""

import math
from itertools import combinations
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from pivotcore.specs.stored import Versioned
from pivotcore.specs.task import Point

Push = Literal["wall", "table"]
PUSHES: dict[Push, Point] = {"wall": (0.0, -1.0, 0.0), "table": (0.0, 0.0, -1.0)}  # towards which, and its direction
AXES_TOLERANCE = 0.01


class CameraPose(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    axes: tuple[Point, Point, Point]  # the image's right, its down and the line of sight, in the task's frame
    position_m: Point
    error_px: float  # root mean square, over the sheet's corners
    error_m: float  # the same, on the sheet

    @model_validator(mode="after")
    def _is_a_rotation(self) -> Self:
        errors = [math.hypot(*axis) - 1 for axis in self.axes]
        errors += [math.dist(*pair) - math.sqrt(2) for pair in combinations(self.axes, 2)]
        if max(map(abs, errors)) > AXES_TOLERANCE:
            raise ValueError("axes must be of length 1 and at right angles")
        return self


class Calibration(Versioned):
    setup_digest: str  # of the cell that it was made for
    camera: CameraPose | None = None
    # Between a push by hand and the force that was read.
    push_errors_deg: dict[Push, FiniteFloat] = Field(default_factory=dict)


def calibration_path(cell_file: Path) -> Path:
    return cell_file.with_suffix(".calibration.json")
