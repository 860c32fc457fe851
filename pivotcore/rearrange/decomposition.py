"""From a scan to an object that can be simulated: a few convex pieces, and its stable poses."""

from pathlib import Path

import coacd
import numpy as np
import trimesh
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection, KDTree

from pivotcore.rearrange.convex import convex_piece
from pivotcore.rearrange.poses import pose_of, to_coordinates
from pivotcore.rearrange.scans import Scan
from pivotcore.rearrange.shape_folder import FLAT_SHARE, write_shape
from pivotcore.rearrange.shapes import PIECE_VERTICES, Rest, Shape, shape_of
from pivotcore.specs.errors import InputError
from pivotcore.specs.scans import Drawing, ObjectFacts, StablePose
from pivotcore.specs.spatial_episode import Piece
from pivotcore.specs.units import UNITS_M, Unit
from pivotcore.trials.interfaces import Floats

MOST_PIECES = 8
CONVEX_WITHIN = 0.04  # of its length: the deepest hollow of a scan that counts as its hull
HULL_SAMPLES, SURFACE_SAMPLES = 2000, 60_000
# A far shorter search than CoACD's own, which is meant for dozens of pieces. Its remeshing accepts any surface.
COACD_SETTINGS = {
    "threshold": 0.1,
    "preprocess_mode": "on",
    "preprocess_resolution": 30,
    "resolution": 600,
    "mcts_nodes": 6,
    "mcts_iterations": 20,
    "mcts_max_depth": 1,
}


def write_object(scan: Scan, unit: Unit, folder: Path) -> tuple[ObjectFacts, Drawing]:
    scan.measures.check_unit(unit, scan.path)
    metres = scan.scale * UNITS_M[unit]
    pieces_m = [convex_piece(points * metres, PIECE_VERTICES) for points in _convex_parts(scan)]
    shape = shape_of(folder.name, [piece.vertices for piece in pieces_m])
    write_shape(folder, pieces_m)
    facts = ObjectFacts(
        size_m=scan.measures.size_m(unit),
        radius_m=shape.radius_m,
        pieces=len(pieces_m),
        is_round=bool(shape.axis.any()),
        can_turn_over=shape.can_turn_over,
        stable_poses=[_stable_pose(shape, rest) for rest in shape.rests],
    )
    drawn = [Piece(vertices_m=piece.vertices.round(5).tolist(), triangles=piece.faces.tolist()) for piece in pieces_m]
    return facts, Drawing(pieces=drawn)


def _convex_parts(scan: Scan) -> list[Floats]:
    if _is_convex(scan):
        return [scan.hull.vertices]
    coacd.set_log_level("off")
    mesh = coacd.Mesh(scan.surface.vertices, scan.surface.faces)
    found = coacd.run_coacd(mesh, max_convex_hull=MOST_PIECES, **COACD_SETTINGS)
    parts = [part for points, _ in found if (part := _overlap(points, scan.hull.vertices)) is not None]
    if not parts:
        raise InputError(f"{scan.path}: CoACD found no solid piece in it; is it a closed surface?")
    return parts


def _is_convex(scan: Scan) -> bool:
    """By distance and not by volume, which flipped faces and overlapping parts make meaningless."""
    surface = trimesh.sample.sample_surface(scan.surface, SURFACE_SAMPLES, seed=0)[0]
    outside = trimesh.sample.sample_surface(scan.hull, HULL_SAMPLES, seed=0)[0]
    return bool(KDTree(surface).query(outside)[0].max() < CONVEX_WITHIN)


def _overlap(first: Floats, second: Floats) -> Floats | None:
    """The corners of what two hulls share, unless it is a sliver. CoACD's remeshing swells its pieces, and cutting
    them back to the scan's hull restores the object's size and the faces that it rests on."""
    planes = np.vstack([ConvexHull(first, qhull_options="QJ").equations, ConvexHull(second).equations])
    planes = np.unique(planes.round(6), axis=0)
    largest_ball = linprog((0, 0, 0, -1), np.c_[planes[:, :3], np.ones(len(planes))], -planes[:, 3], bounds=(-1, 1))
    if not largest_ball.success or 2 * largest_ball.x[3] <= FLAT_SHARE:
        return None
    corners = HalfspaceIntersection(planes, largest_ball.x[:3], qhull_options="QJ").intersections
    return np.asarray(np.unique(corners.round(5), axis=0))


def _stable_pose(shape: Shape, rest: Rest) -> StablePose:
    rotation = rest.pose[:3, :3]
    pose = pose_of(rotation, rest.pose[:3, 3] * shape.radius_m - rotation @ shape.centre_m)
    height_m = np.ptp(shape.hull.vertices @ rotation[2]) * shape.radius_m
    return StablePose(chance=rest.chance, height_m=height_m, pose=to_coordinates(pose).round(6).tolist())
