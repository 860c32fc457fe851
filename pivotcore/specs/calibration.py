"""What the guided calibration found out about a cell."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from pivotcore.specs.stored import Versioned
from pivotcore.specs.task import Point

Push = Literal["wall", "table"]
PUSHES: dict[Push, Point] = {"wall": (0.0, -1.0, 0.0), "table": (0.0, 0.0, -1.0)}  # towards which, and its direction


class CameraPose(BaseModel):
    axes: tuple[Point, Point, Point]  # the image's right, its down and the line of sight, in the task's frame
    position_m: Point
    error_px: float  # root mean square, over the sheet's corners
    error_m: float  # the same, on the sheet


class Calibration(Versioned):
    setup_digest: str  # of the cell that it was made for
    camera: CameraPose | None = None
    push_errors_deg: dict[Push, float] = Field(
        default_factory=dict
    )  # between a push by hand and the force that was read


def calibration_path(cell_file: Path) -> Path:
    return cell_file.with_suffix(".calibration.json")
