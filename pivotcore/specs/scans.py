"""Scans of objects: their units and limits, and what is reported of them."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import PurePath

from pydantic import BaseModel, Field

from pivotcore.specs.errors import InputError
from pivotcore.specs.spatial_episode import Piece, Point, Pose
from pivotcore.specs.units import UNITS_M, Unit

SUFFIXES = (".stl", ".obj", ".glb")
MOST_BYTES, MOST_TRIANGLES = 64_000_000, 1_000_000
SHORTEST_M, USUAL_M, LONGEST_M = 0.005, 0.12, 1.0  # of an object's longest side
NOTABLE_HOLES = 0.01  # of the surface
LONGEST_NAME = 50


class Measures(BaseModel):
    """Of a file, in its own unit."""

    size: Point = Field(description="Of the smallest box around it, longest side first")
    triangles: int
    hole_share: float = Field(description="Of its surface that was missing, and has been closed")

    def size_m(self, unit: Unit) -> Point:
        length, width, height = (side * UNITS_M[unit] for side in self.size)
        return length, width, height

    @property
    def possible_units(self) -> list[Unit]:
        """The likeliest first."""
        units = (unit for unit in UNITS_M if SHORTEST_M <= self.size_m(unit)[0] <= LONGEST_M)
        return sorted(units, key=lambda unit: abs(math.log(self.size_m(unit)[0] / USUAL_M)))

    def check_unit(self, unit: Unit, name: object) -> None:
        if unit not in self.possible_units:
            raise InputError(
                f"{name}: in {unit} it measures {size_text(self.size_m(unit))}, and its longest side must be "
                f"{SHORTEST_M * 1000:g} mm to {LONGEST_M:g} m; is it in {' or '.join(self.possible_units)}?"
            )


class StablePose(BaseModel):
    chance: float = Field(description="That a dropped object ends on this face")
    height_m: float = Field(description="Of its top above the table")
    pose: Pose = Field(description="Of the pieces' frame on the table: x, y, z, then a quaternion w, x, y, z")


class ObjectFacts(BaseModel):
    size_m: Point = Field(description="Of the smallest box around the scan, longest side first")
    radius_m: float = Field(description="From the centre to the furthest point")
    pieces: int
    is_round: bool = Field(description="If so, a turn about its axis does not count towards a goal")
    can_turn_over: bool = Field(description="If not, its goals stay on the face that it starts on")
    stable_poses: list[StablePose]


class Drawing(BaseModel):
    """What a page draws: a coarse copy of the scan in the file's unit, or the object's convex pieces in metres."""

    pieces: list[Piece]


def check_file(name: PurePath, size_bytes: int) -> None:
    """What can be refused without opening it."""
    if name.suffix.lower() not in SUFFIXES:
        raise InputError(f"{name}: not an STL, OBJ or GLB file; export it as one")
    if size_bytes == 0:
        raise InputError(f"{name}: the file is empty")
    if size_bytes > MOST_BYTES:
        raise InputError(
            f"{name}: {size_bytes:,} bytes, and the limit is {MOST_BYTES:,}; decimate it, or export it without textures"
        )


def object_name(filename: str, taken: Collection[str]) -> str:
    """A folder's name on any system, which differs from those taken by more than its case."""
    words = re.findall(r"[\w-]+", unicodedata.normalize("NFC", PurePath(filename).stem))
    stem = "_".join(words).lstrip("_-")[:LONGEST_NAME] or "object"
    folded = {name.casefold() for name in taken}
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}").casefold() not in folded)


def size_text(size_m: Sequence[float]) -> str:
    scale, unit = (1000, "mm") if max(size_m) < 1 else (1, "m")
    sides = (f"{side * scale:,.0f}" if side * scale >= 10 else f"{side * scale:.2g}" for side in size_m)
    return " \N{MULTIPLICATION SIGN} ".join(sides) + f" {unit}"
