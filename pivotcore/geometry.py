"""Planar geometry of the box and the finger, in the frame of `specs.task`. Arrays have one row per episode."""

import math

import numpy as np

from pivotcore.trials.interfaces import Floats

FINGER_TILT_RAD = math.radians(30)  # from vertical, away from the wall: the shaft then clears the box at every angle
FINGER_AXIS = np.array([math.sin(FINGER_TILT_RAD), math.cos(FINGER_TILT_RAD)])  # y, z from the tip to the wrist
FINGER_LENGTH_M = 0.16
SHAFT_RADIUS_M = 0.004


def rotate(vectors: Floats, angle_rad: Floats) -> Floats:
    """Turn y, z vectors about x."""
    cos, sin = np.cos(angle_rad), np.sin(angle_rad)
    y, z = vectors[..., 0], vectors[..., 1]
    return np.stack([cos * y - sin * z, sin * y + cos * z], axis=-1)


def lengths(vectors: Floats) -> Floats:
    return np.asarray(np.hypot(vectors[..., 0], vectors[..., 1]))


def limit_length(vectors: Floats, longest: float) -> Floats:
    return np.asarray(vectors * (longest / np.maximum(lengths(vectors), longest))[..., None])


def to_box_frame(points_m: Floats, pose: Floats) -> Floats:
    """Points as seen from the box's centre: along its length, then along its height."""
    return rotate(points_m - pose[..., :2], -pose[..., 2])


def half_extents_m(size_m: Floats, angle_rad: Floats) -> Floats:
    """Half the y and z extent of a turned box of this length and height."""
    cos, sin = np.abs(np.cos(angle_rad)), np.abs(np.sin(angle_rad))
    along_m, up_m = size_m[..., 0] / 2, size_m[..., 1] / 2
    return np.stack([cos * along_m + sin * up_m, sin * along_m + cos * up_m], axis=-1)


def centre_at_barrier_m(size_m: Floats, angle_rad: Floats, has_wall: bool) -> Floats:
    """Where the centre of a box is while it rests on the table and touches the wall or lip."""
    centre_m = half_extents_m(size_m, angle_rad)
    if not has_wall:  # the box leans over a lip, so only its lower corner stays at y = 0
        centre_m[..., 0] = rotate(size_m / 2, angle_rad)[..., 0]
    return centre_m
