"""AprilTags: the object's pose, and the camera's from the calibration sheet."""

import math
from typing import Any

import cv2
import numpy as np

from pivotcore.hardware.interfaces import Frame
from pivotcore.perception import printouts
from pivotcore.perception.camera_model import Pinhole, intrinsic_matrix
from pivotcore.specs.calibration import CameraPose
from pivotcore.specs.cell import Perception
from pivotcore.specs.errors import InputError
from pivotcore.trials.interfaces import Floats

DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)
LARGEST_MISFIT = 0.12  # of the tag's size, between its corners and a square in the plane
FEWEST_SHEET_TAGS = 4
LARGEST_ERROR_PX = 1.0
LARGEST_RANGE_ERROR = 0.02  # the D435's own accuracy


def find_tags(colour: Any) -> dict[int, Floats]:
    """Corners by id, clockwise from the printed top left. An id that appears twice is left out."""
    parameters = cv2.aruco.DetectorParameters()
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    parameters.adaptiveThreshWinSizeMin = parameters.adaptiveThreshWinSizeMax = 13  # one pass in place of three
    # A cell of the object's tag is under 4 px wide, and the defaults misread it at some places in the image.
    parameters.perspectiveRemovePixelPerCell, parameters.perspectiveRemoveIgnoredMarginPerCell = 8, 0.25
    parameters.minMarkerDistanceRate = 0.03  # or the outline of a narrow white margin displaces the tag inside it
    corners, ids, _ = cv2.aruco.ArucoDetector(DICTIONARY, parameters).detectMarkers(colour)
    found = np.ravel(ids).tolist() if len(corners) else []
    return {tag: np.reshape(px, (4, 2)) for tag, px in zip(found, corners, strict=True) if found.count(tag) == 1}


def object_pose(frame: Frame, pinhole: Pinhole, spec: Perception, window: tuple[slice, slice]) -> Floats | None:
    """y, z and angle of a box whose side carries the tag in its middle, upright while the box lies flat.

    The tag is known to be parallel to the plane of motion, which leaves none of a square's two-fold ambiguity.
    """
    corners_px = find_tags(frame.colour[window]).get(printouts.OBJECT_TAG)
    if corners_px is None:
        return None
    corners_px = corners_px + np.array([window[1].start, window[0].start])
    if (depth_m := _middle_depth_m(frame, corners_px)) is None:
        return None
    rays = pinhole.rays(corners_px)
    across_m = rays[:, 0].mean() * depth_m
    corners_m = (pinhole.position_m + rays * across_m / rays[:, :1])[:, 1:] @ np.array([1, 1j])
    upright_m = printouts.upright_square_m(np.sign(pinhole.position_m[0]), spec.tag_size_m / 2)[:, 1:] @ np.array(
        [1, 1j]
    )
    centre_m = corners_m.mean()
    angle_rad = np.angle(np.vdot(upright_m, corners_m - centre_m))
    if np.abs(centre_m + upright_m * np.exp(1j * angle_rad) - corners_m).max() > LARGEST_MISFIT * spec.tag_size_m:
        return None
    return np.array([centre_m.real, centre_m.imag, angle_rad])


def camera_pose(frames: list[Frame], side: float) -> CameraPose:
    """From frames of the calibration sheet, standing in the plane of motion on the table and against the wall."""
    sightings = [find_tags(frame.colour) for frame in frames]
    ids = sorted(set(printouts.SHEET_TAGS_M).intersection(*sightings))
    if len(ids) < FEWEST_SHEET_TAGS:
        raise InputError(f"The camera sees {len(ids)} of the sheet's six tags, and needs {FEWEST_SHEET_TAGS}.")
    tags_px = np.mean([[tags[tag] for tag in ids] for tags in sightings], axis=0, dtype=float)
    frame = frames[-1]
    pinhole, error_px = _solve(frame, ids, tags_px, side)
    if error_px > LARGEST_ERROR_PX:
        raise InputError(f"The sheet's corners are off by {error_px:.1f} px. Is it flat and still?")
    centres_m = np.array([printouts.sheet_corners_m(tag, side).mean(axis=0) for tag in ids])
    depths_m = (centres_m - pinhole.position_m) @ pinhole.axes[2]
    scale = np.median(
        [(_middle_depth_m(frame, px) or 0) / depth_m for px, depth_m in zip(tags_px, depths_m, strict=True)]
    )
    if abs(scale - 1) > LARGEST_RANGE_ERROR:
        raise InputError(f"By the depth image, the sheet is {scale:.0%} of its right size. Print it at 100%.")
    error_m = error_px * depths_m.mean() / frame.intrinsics[0]
    return CameraPose(
        axes=pinhole.axes.tolist(), position_m=pinhole.position_m.tolist(), error_px=error_px, error_m=error_m
    )


def _solve(frame: Frame, ids: list[int], tags_px: Floats, side: float) -> tuple[Pinhole, float]:
    corners_m = np.concatenate([printouts.sheet_corners_m(tag, side) for tag in ids])
    corners_px, lens = tags_px.reshape(-1, 2), (intrinsic_matrix(frame.intrinsics), np.zeros(5))
    _, turn, shift_m = cv2.solvePnP(corners_m, corners_px, *lens, flags=cv2.SOLVEPNP_SQPNP)
    turn, shift_m = cv2.solvePnPRefineLM(corners_m, corners_px, *lens, turn, shift_m)
    axes = np.asarray(cv2.Rodrigues(turn)[0], float)
    pinhole = Pinhole(frame.intrinsics, axes, -axes.T @ np.ravel(shift_m))
    return pinhole, math.sqrt(((pinhole.pixels(corners_m) - corners_px) ** 2).sum(axis=1).mean())


def _middle_depth_m(frame: Frame, corners_px: Floats) -> float | None:
    column, row = np.rint(corners_px.mean(axis=0)).astype(int)
    reach = max(2, int(np.ptp(corners_px, axis=0).min() / 4))
    depths_m = frame.depth_m[max(0, row - reach) : row + reach + 1, max(0, column - reach) : column + reach + 1]
    return float(np.median(depths_m[depths_m > 0])) if depths_m.any() else None
