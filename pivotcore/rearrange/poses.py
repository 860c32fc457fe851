"""Rigid poses as 4 x 4 matrices, in batches along the leading axes."""

import numpy as np
from scipy.spatial.transform import Rotation

from pivotcore.trials.interfaces import Floats


def pose_of(rotation: Floats, position_m: Floats) -> Floats:
    pose = np.zeros((*np.broadcast_shapes(rotation.shape[:-2], position_m.shape[:-1]), 4, 4))
    pose[..., :3, :3], pose[..., :3, 3], pose[..., 3, 3] = rotation, position_m, 1
    return pose


def turned(rotation: Floats, vectors: Floats) -> Floats:
    """One vector for each rotation."""
    return np.asarray(np.einsum("...ij,...j->...i", rotation, vectors))


def moved(pose: Floats, points_m: Floats) -> Floats:
    """A set of points for each pose."""
    return np.asarray(points_m @ transposed(pose[..., :3, :3]) + pose[..., None, :3, 3])


def transposed(rotation: Floats) -> Floats:
    return rotation.swapaxes(-1, -2)


def inverse(pose: Floats) -> Floats:
    back = transposed(pose[..., :3, :3])
    return pose_of(back, -turned(back, pose[..., :3, 3]))


def about_z(angle_rad: Floats) -> Floats:
    cos, sin = np.cos(angle_rad), np.sin(angle_rad)
    rotation = np.zeros((*np.shape(angle_rad), 3, 3))
    rotation[..., 0, 0] = rotation[..., 1, 1] = cos
    rotation[..., 1, 0], rotation[..., 0, 1], rotation[..., 2, 2] = sin, -sin, 1
    return rotation


def rotation_from(vector_rad: Floats) -> Floats:
    return np.asarray(Rotation.from_rotvec(vector_rad).as_matrix())


def rotation_vector_rad(rotation: Floats) -> Floats:
    return np.asarray(Rotation.from_matrix(rotation, assume_valid=True).as_rotvec())


def from_coordinates(coordinates: Floats) -> Floats:
    """From x, y, z and a quaternion w, x, y, z, as MuJoCo and episodes hold a pose."""
    return pose_of(Rotation.from_quat(coordinates[..., 3:], scalar_first=True).as_matrix(), coordinates[..., :3])


def to_coordinates(pose: Floats) -> Floats:
    quaternion = Rotation.from_matrix(pose[..., :3, :3], assume_valid=True).as_quat(scalar_first=True)
    return np.concatenate([pose[..., :3, 3], quaternion], axis=-1)


def flattened(vectors: Floats) -> Floats:
    """Their level parts."""
    return np.asarray(vectors * (1, 1, 0))


def sizes(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)))


def at_most(vectors: Floats, longest: float) -> Floats:
    return np.asarray(vectors * (longest / np.maximum(sizes(vectors), longest))[..., None])


def turn_about(vector_rad: Floats, centre_m: Floats, shift_m: Floats) -> Floats:
    """The motion that turns about a point, and then shifts."""
    rotation = rotation_from(vector_rad)
    return pose_of(rotation, centre_m + shift_m - turned(rotation, centre_m))


def angle_between_rad(first: Floats, second: Floats) -> Floats:
    trace = np.einsum("...ij,...ij->...", first[..., :3, :3], second[..., :3, :3])
    return np.asarray(np.arccos(((trace - 1) / 2).clip(-1, 1)))
