"""The calibration sheet and the object's tag: their layout and their images. All tags are AprilTag 36h11."""

from functools import cache
from typing import Any

import numpy as np

from pivotcore.trials.interfaces import Floats

OBJECT_TAG = 0
# The white cells of each tag that is used, row by row, so that the web process can draw them without OpenCV.
CODES = {
    0: 0x21A146BAB,
    100: 0x8A4CB8F0A,
    101: 0xF72AEE766,
    102: 0x73CC6B569,
    103: 0xC99CA6A59,
    104: 0x366A0C535,
    105: 0x509E51943,
}
TAG_CELLS = 8  # across the black square
WITH_MARGIN = (TAG_CELLS + 2) / TAG_CELLS
SHEET_M = 0.26, 0.18  # fits on A4 and on Letter
SHEET_TAG_M = 0.064
# Centres by id, from the sheet's lower left corner. They are symmetric, so either side edge may meet the wall.
SHEET_TAGS_M = {
    100 + 3 * row + column: (0.044 + 0.086 * column, 0.046 + 0.088 * row) for row, column in np.ndindex(2, 3)
}
PX_PER_M = 4000


def upright_square_m(side: float, half_m: float) -> Floats:
    """Top left, top right, bottom right and bottom left in the plane of motion, seen from x of this sign."""
    return np.asarray(np.multiply([(0, -side, 1), (0, side, 1), (0, side, -1), (0, -side, -1)], half_m))


def sheet_outline_m(side: float) -> Floats:
    return np.asarray((upright_square_m(side, 0.5) + np.array([0, 0.5, 0.5])) * (0, *SHEET_M))


def sheet_corners_m(tag_id: int, side: float) -> Floats:
    """When the sheet stands in the plane of motion, on the table and against the wall."""
    right_m, up_m = SHEET_TAGS_M[tag_id]
    centre_m = np.array([0, right_m if side > 0 else SHEET_M[0] - right_m, up_m])
    return np.asarray(upright_square_m(side, SHEET_TAG_M / 2) + centre_m)


def tag_image(tag_id: int) -> Any:
    """One pixel per cell, with a white margin."""
    white = np.array([int(bit) for bit in f"{CODES[tag_id]:036b}"], np.uint8).reshape(6, 6)
    return np.pad(np.pad(white * np.uint8(255), 1), 1, constant_values=255)


@cache
def sheet_image() -> Any:
    image = np.full((round(SHEET_M[1] * PX_PER_M), round(SHEET_M[0] * PX_PER_M)), 255, np.uint8)
    cell_px = round(SHEET_TAG_M * PX_PER_M / TAG_CELLS)
    for tag_id, (right_m, up_m) in SHEET_TAGS_M.items():
        tag = tag_image(tag_id).repeat(cell_px, axis=0).repeat(cell_px, axis=1)
        left, top = (round(from_m * PX_PER_M - len(tag) / 2) for from_m in (right_m, SHEET_M[1] - up_m))
        image[top : top + len(tag), left : left + len(tag)] = tag
    return image


def printable_html(tag_size_m: float | None) -> str:
    """The sheet, and on a second page the object's tag if it has one."""
    on_sheet = (_tag_svg(tag, right_m, SHEET_M[1] - up_m, SHEET_TAG_M) for tag, (right_m, up_m) in SHEET_TAGS_M.items())
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>Pivot Lab tags</title>
<style>@page {{ size: landscape; margin: 8mm }} body {{ margin: 0; font: 10pt sans-serif; background: white }}
svg {{ display: block; outline: 0.1mm solid #999; margin: 1mm }} p {{ margin: 1mm }}</style>
<p>Calibration sheet, this side up. Print at 100%: each black square is {SHEET_TAG_M * 1000:g} mm.
Cut along the line.</p>
{_svg(*SHEET_M, "".join(on_sheet))}
{_object_page(tag_size_m) if tag_size_m else ""}
</html>"""


def _object_page(tag_size_m: float) -> str:
    side_m = tag_size_m * WITH_MARGIN
    return f"""<p style="break-before: page">Object tag, this side up. The black square is {tag_size_m * 1000:g} mm.
Stick it on the middle of the side that faces the camera, while the box lies flat.</p>
{_svg(side_m, side_m, _tag_svg(OBJECT_TAG, side_m / 2, side_m / 2, tag_size_m))}"""


def _svg(width_m: float, height_m: float, content: str) -> str:
    width, height = f"{width_m * 1000:g}", f"{height_m * 1000:g}"
    return f'<svg width="{width}mm" height="{height}mm" viewBox="0 0 {width} {height}">{content}</svg>'


def _tag_svg(tag_id: int, right_m: float, down_m: float, size_m: float) -> str:
    cells = "".join(f"M{column - 5} {row - 5}h1v1h-1z" for row, column in np.argwhere(tag_image(tag_id) == 0))
    place = f"translate({right_m * 1000:g} {down_m * 1000:g}) scale({size_m * 1000 / TAG_CELLS:g})"
    return f'<path transform="{place}" d="{cells}"/>'
