"""The units of length that a scan can be in."""

from typing import Literal

Unit = Literal["m", "cm", "mm", "in"]
UNITS_M: dict[Unit, float] = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
