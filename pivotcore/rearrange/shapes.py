"""An object's shape: convex pieces, how its mass lies, the ways it can rest, and whether it is round."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import trimesh

from pivotcore.rearrange.convex import convex_piece
from pivotcore.rearrange.poses import pose_of, rotation_from
from pivotcore.trials.interfaces import Floats

PIECE_VERTICES, HULL_VERTICES = 40, 40
SAME_FACE_RAD = math.radians(25)  # the facets of a scanned face differ by less
RAREST_REST = 0.03  # of drops; a pose that is rarer falls over at a touch
FLAT_RATIO = 2.5  # CORN's rule: if its middle extent is this many times its smallest, no finger can turn it over
ROUND_WITHIN = 0.13  # of its radius about the axis; a square is out by 0.29, and a coarse scan of a can by 0.1


@dataclass(frozen=True)
class Rest:
    pose: Floats  # on the table, above the origin
    chance: float  # that a dropped object ends on this face


@dataclass(frozen=True, eq=False)
class Shape:
    """Lengths are in radii, about the middle of its extents."""

    name: str
    radius_m: float  # as it was given
    centre_m: Floats  # in the frame that it was given in
    pieces: list[trimesh.Trimesh]
    hull: trimesh.Trimesh
    mass_centre: Floats
    inertia: Floats  # about that centre, for a mass of 1
    axis: Floats  # about which it is round, or zeros
    rests: list[Rest]  # the likeliest first
    is_flat: bool

    @property
    def can_turn_over(self) -> bool:
        return len(self.rests) > 1 and not self.is_flat


def shape_of(name: str, pieces_m: Sequence[Floats], densities: Sequence[float] | None = None) -> Shape:
    """From the vertices of each convex piece. Only the ratios of the densities matter."""
    outer = convex_piece(np.concatenate(pieces_m), HULL_VERTICES)
    to_box, extents_m = trimesh.bounds.oriented_bounds(outer.vertices)
    centre_m = np.linalg.inv(to_box)[:3, 3]
    radius_m = float(np.linalg.norm(outer.vertices - centre_m, axis=1).max())
    hull = trimesh.Trimesh((outer.vertices - centre_m) / radius_m, outer.faces, process=False)
    pieces = [convex_piece((vertices - centre_m) / radius_m, PIECE_VERTICES) for vertices in pieces_m]
    mass_centre, inertia = _mass_properties(pieces, densities or [1.0] * len(pieces))
    axis = _round_axis(hull, np.vstack([hull.principal_inertia_vectors, to_box[:3, :3]]))
    smallest_m, middle_m, _ = sorted(extents_m)
    rests, is_flat = _rests(hull, mass_centre, axis), bool(middle_m >= FLAT_RATIO * smallest_m)
    return Shape(name, radius_m, centre_m, pieces, hull, mass_centre, inertia, axis, rests, is_flat)


def _mass_properties(pieces: Sequence[trimesh.Trimesh], densities: Sequence[float]) -> tuple[Floats, Floats]:
    masses = np.array([piece.volume for piece in pieces]) * densities
    masses /= masses.sum()
    centre = masses @ np.array([piece.center_mass for piece in pieces])
    about_centre = pose_of(np.eye(3), centre)
    inertias = [piece.moment_inertia_frame(about_centre) / piece.volume for piece in pieces]
    return centre, np.tensordot(masses, inertias, 1)


def _round_axis(hull: trimesh.Trimesh, candidates: Floats) -> Floats:
    """An axis about which the hull reaches equally far all round: level, and aslant towards either end."""
    errors = []
    for axis in candidates:
        side = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
        ring = rotation_from(np.linspace(0, 2 * np.pi, 36)[:, None] * axis) @ (side / np.linalg.norm(side))
        reach = (np.stack([ring - axis, ring, ring + axis]) @ hull.vertices.T).max(axis=2)
        errors.append((np.ptp(reach, axis=1) / (math.sqrt(2), 1, math.sqrt(2))).max() / reach[1].max())
    return np.asarray(candidates[np.argmin(errors)] * (min(errors) < ROUND_WITHIN))


def _rests(hull: trimesh.Trimesh, mass_centre: Floats, axis: Floats) -> list[Rest]:
    """One for each face, in the pose of its likeliest facet. A round object's side is one face."""

    def apart_rad(first: Floats, second: Floats) -> float:
        if axis.any():
            return float(np.ptp(np.arccos(np.clip([first @ axis, second @ axis], -1, 1))))
        return float(np.arccos(np.clip(first @ second, -1, 1)))

    faces: list[Rest] = []
    for pose, chance in zip(*trimesh.poses.compute_stable_poses(hull, mass_centre), strict=True):
        same = [n for n, face in enumerate(faces) if apart_rad(face.pose[2, :3], pose[2, :3]) < SAME_FACE_RAD]
        if same:
            faces[same[0]] = Rest(faces[same[0]].pose, faces[same[0]].chance + chance)
        else:
            height = -(hull.vertices @ pose[2, :3]).min()
            faces.append(Rest(pose_of(pose[:3, :3], np.array([0, 0, height])), chance))
    faces.sort(key=lambda face: -face.chance)
    return faces[:1] + [face for face in faces[1:] if face.chance >= RAREST_REST]
