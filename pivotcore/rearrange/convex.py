"""Convex pieces, and queries of many of them at once: outlines, distances and rays."""

from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np
import trimesh
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from pivotcore.trials.interfaces import Floats, Rows

Singles = NDArray[np.float32]


def convex_piece(points: Floats, most_vertices: int) -> trimesh.Trimesh:
    """The hull of the points. Qhull adds the furthest first, so stopping early keeps those that matter most."""
    kept = points[ConvexHull(points, qhull_options=f"Qt TA{most_vertices - 4}").vertices]
    hull = ConvexHull(kept)
    corners = kept[hull.simplices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    outward = (normals * hull.equations[:, :3]).sum(axis=1, keepdims=True) > 0
    return trimesh.Trimesh(kept, np.where(outward, hull.simplices, hull.simplices[:, ::-1]), process=False)


def edge_points(piece: trimesh.Trimesh, spacing: float = 0.2) -> Floats:
    """Its vertices, and points along those of its edges that are bent."""
    ends = piece.vertices[piece.face_adjacency_edges[piece.face_adjacency_angles > 0.1]]
    counts = (np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) / spacing).astype(int)
    edges, numbers = np.nonzero(np.arange(counts.max(initial=0)) < counts[:, None])
    shares = ((numbers + 1) / (counts[edges] + 1))[:, None]
    return np.concatenate([piece.vertices, ends[edges, 0] * (1 - shares) + ends[edges, 1] * shares])


class Solids(NamedTuple):
    """Solids made of convex pieces, laid end to end. Each `*_starts` has one more entry than there are items."""

    planes: Singles  # an outward normal and its distance from the origin
    plane_starts: Rows  # of each piece
    piece_starts: Rows  # of each solid


def solids_of(solids: Sequence[Sequence[trimesh.Trimesh]]) -> Solids:
    planes = [
        np.unique(ConvexHull(piece.vertices).equations.round(6), axis=0) * (1, 1, 1, -1)
        for pieces in solids
        for piece in pieces
    ]
    return Solids(
        np.concatenate(planes).astype(np.float32),
        np.cumsum([0, *map(len, planes)]),
        np.cumsum([0, *map(len, solids)]),
    )


@numba.njit(cache=True, nogil=True)
def clearances(solids: Solids, numbers: Rows, points: Floats) -> Floats:
    """For a point in the frame of each numbered solid: the normal of the nearest face, and the distance from it."""
    found = np.full((len(numbers), 4), np.inf)
    for row, number in enumerate(numbers):
        x, y, z = points[row]
        for piece in range(solids.piece_starts[number], solids.piece_starts[number + 1]):
            furthest, face = -np.inf, 0
            for plane in range(solids.plane_starts[piece], solids.plane_starts[piece + 1]):
                own = solids.planes[plane]
                distance = own[0] * x + own[1] * y + own[2] * z - own[3]
                if distance > furthest:
                    furthest, face = distance, plane
            if furthest < found[row, 3]:
                for axis in range(3):
                    found[row, axis] = solids.planes[face, axis]
                found[row, 3] = furthest
    return found


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def shorten_rays(
    solids: Solids, number: int, into: Floats, origin: Floats, directions: Singles, lengths: Singles
) -> None:
    """Cut `lengths` to where each ray meets the solid. `into` takes points into its frame, and `directions` has a row
    per axis."""
    xs, ys, zs = directions[0], directions[1], directions[2]
    enter, leave, tiny, plane_here = (
        np.empty_like(lengths),
        np.empty_like(lengths),
        np.float32(1e-9),
        np.empty(4, np.float32),
    )
    for piece in range(solids.piece_starts[number], solids.piece_starts[number + 1]):
        for ray in range(len(lengths)):
            enter[ray], leave[ray] = 0, lengths[ray]
        for plane in range(solids.plane_starts[piece], solids.plane_starts[piece + 1]):
            own = solids.planes[plane]
            for axis in range(4):
                plane_here[axis] = own[0] * into[0, axis] + own[1] * into[1, axis] + own[2] * into[2, axis]
            x, y, z = plane_here[0], plane_here[1], plane_here[2]
            inside = np.float32(own[3] - plane_here[3] - x * origin[0] - y * origin[1] - z * origin[2])
            for ray in range(len(lengths)):  # innermost, so that it compiles to vector instructions
                slope = x * xs[ray] + y * ys[ray] + z * zs[ray]
                crossing = inside / (slope if abs(slope) > tiny else tiny)
                entered, left = enter[ray], leave[ray]
                enter[ray] = max(entered, crossing) if slope < -tiny else entered
                leave[ray] = left if slope < -tiny else min(left, crossing)
        for ray in range(len(lengths)):
            lengths[ray] = enter[ray] if enter[ray] < leave[ray] else lengths[ray]


OUTLINE_DIRECTIONS = 8
OUTLINE_COUNT = 3 * OUTLINE_DIRECTIONS + 2
OUTLINE_SLOPE = 2.5  # a point counts for this much less, for each metre from the bottom or the top


_COSINES, _SINES = (own(np.arange(OUTLINE_DIRECTIONS) * (2 * np.pi / OUTLINE_DIRECTIONS)) for own in (np.cos, np.sin))


@numba.njit(cache=True, nogil=True, fastmath=True)
def outlines(points: Floats, counts: Rows, rotations: Floats) -> Floats:
    """How far each turned set of points reaches in eight level directions: near its bottom, anywhere, and near its
    top. Then its lowest and highest points."""
    found = np.full((len(points), OUTLINE_COUNT), -1e3)
    for row in range(len(points)):
        turn, reach, lowest, highest = rotations[row], found[row], 1e3, -1e3
        for point in points[row, : counts[row]]:
            x = turn[0, 0] * point[0] + turn[0, 1] * point[1] + turn[0, 2] * point[2]
            y = turn[1, 0] * point[0] + turn[1, 1] * point[1] + turn[1, 2] * point[2]
            z = turn[2, 0] * point[0] + turn[2, 1] * point[1] + turn[2, 2] * point[2]
            lowest, highest = min(lowest, z), max(highest, z)
            for level in range(3):
                for way in range(OUTLINE_DIRECTIONS):
                    own = x * _COSINES[way] + y * _SINES[way] + (level - 1) * OUTLINE_SLOPE * z
                    reach[level * OUTLINE_DIRECTIONS + way] = max(reach[level * OUTLINE_DIRECTIONS + way], own)
        for way in range(OUTLINE_DIRECTIONS):
            reach[way] += OUTLINE_SLOPE * lowest
            reach[2 * OUTLINE_DIRECTIONS + way] -= OUTLINE_SLOPE * highest
        reach[-2], reach[-1] = lowest, highest
    return found
