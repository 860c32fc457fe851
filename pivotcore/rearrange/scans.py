"""A user's scan as a closed surface: how large it is, and a copy coarse enough for a page to draw."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import trimesh

from pivotcore.rearrange.convex import convex_piece
from pivotcore.rearrange.mesh_files import read_triangles
from pivotcore.rearrange.shape_folder import is_flat
from pivotcore.specs.errors import InputError
from pivotcore.specs.scans import LONGEST_M, SHORTEST_M, Measures
from pivotcore.specs.spatial_episode import Piece
from pivotcore.specs.units import UNITS_M
from pivotcore.trials.interfaces import Floats, Rows

WELD_DIGITS = 6
OUTER_VERTICES = 400
THINNEST_SHARE = 0.005  # of its length; a bank card is 0.009
DRAWN_TRIANGLES = 12_000


@dataclass(frozen=True)
class Scan:
    """The meshes keep the file's axes. They are centred, and lengths are in `scale` of the file's unit."""

    path: Path
    surface: trimesh.Trimesh
    hull: trimesh.Trimesh
    scale: float
    measures: Measures


def read_scan(path: Path) -> Scan:
    corners = read_triangles(path).reshape(-1, 3)
    lowest, highest = corners.min(axis=0), corners.max(axis=0)
    scale = float((highest - lowest).max())
    if is_flat(corners, scale):
        raise InputError(f"{path}: is flat, and has no volume")
    faces = np.arange(len(corners)).reshape(-1, 3)
    mesh = trimesh.Trimesh((corners - (lowest + highest) / 2) / scale, faces, process=False)
    mesh.merge_vertices(digits_vertex=WELD_DIGITS)
    mesh.update_faces(_has_three_corners(mesh.faces))
    if mesh.area == 0:
        raise InputError(f"{path}: its faces have no area")
    hull, surface = convex_piece(mesh.vertices, OUTER_VERTICES), _closed(mesh)
    height, width, length = np.sort(trimesh.bounds.oriented_bounds(hull.vertices)[1]) * scale
    if height < THINNEST_SHARE * length:
        raise InputError(f"{path}: is flat, as its thickness is under {THINNEST_SHARE:.1%} of its length")
    hole_share = round(max(1 - mesh.area / surface.area, 0), 4)
    measures = Measures(size=(length, width, height), triangles=len(faces), hole_share=hole_share)
    if not measures.possible_units:
        raise InputError(
            f"{path}: is {length:.3g} long, which is not {SHORTEST_M * 1000:g} mm to {LONGEST_M:g} m in any of "
            f"{', '.join(UNITS_M)}; scale it, or crop away what is not the object"
        )
    return Scan(path, surface, hull, scale, measures)


def _has_three_corners(faces: Rows) -> Rows:
    return np.flatnonzero((faces != np.roll(faces, 1, axis=1)).all(axis=1))


def _closed(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    """With a fan over each hole. CoACD would take an object whose underside was not scanned for a hollow shell."""
    edges = mesh.edges[trimesh.grouping.group_rows(mesh.edges_sorted, require_count=1)].reshape(-1, 2)
    if len(edges) == 0:
        return mesh
    rims = trimesh.graph.connected_component_labels(edges, len(mesh.vertices))[edges[:, 0]]
    holes = np.unique(rims, return_inverse=True)[1]

    def sums(values: Floats) -> Floats:
        return np.column_stack([np.bincount(holes, column) for column in values.T])

    starts, ends = mesh.vertices[edges.T]
    centres = sums(starts) / np.bincount(holes)[:, None]
    areas = np.cross(starts - centres[holes], ends - centres[holes])
    # The two sides of a seam run in opposite directions, so their fans cancel.
    is_hole = np.linalg.norm(sums(areas), axis=1) > np.bincount(holes, np.linalg.norm(areas, axis=1)) / 2
    fans = np.column_stack([edges[:, ::-1], len(mesh.vertices) + holes])[is_hole[holes]]
    return trimesh.Trimesh(np.vstack([mesh.vertices, centres]), np.vstack([mesh.faces, fans]), process=False)


def coarse_copy(scan: Scan) -> Piece:
    """In the file's unit. The vertices in each cell of a grid become one, in ever larger cells."""
    vertices, faces, cells = np.asarray(scan.surface.vertices), np.asarray(scan.surface.faces), 64.0
    while len(faces) > DRAWN_TRIANGLES:
        groups = trimesh.grouping.unique_rows((vertices * cells).round().astype(int))[1]
        vertices = np.column_stack([np.bincount(groups, axis) for axis in vertices.T]) / np.bincount(groups)[:, None]
        faces = groups[faces[_has_three_corners(groups[faces])]]
        faces, cells = faces[trimesh.grouping.unique_rows(np.sort(faces))[0]], cells * 0.8
    return Piece(vertices_m=(vertices * scan.scale).round(6).tolist(), triangles=faces.tolist())
