"""A folder of objects, each a folder of convex pieces: `NAME/piece_0.stl` and so on, in metres."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import trimesh

from pivotcore.rearrange.mesh_files import read_triangles
from pivotcore.rearrange.shapes import Shape, shape_of
from pivotcore.specs.errors import InputError, refusing_os_errors
from pivotcore.specs.scans import LONGEST_M, SHORTEST_M, size_text
from pivotcore.trials.interfaces import Floats

MOST_OBJECTS, MOST_PIECES = 5000, 64
FLAT_SHARE = 0.002  # of an object's length. Nothing thinner has a volume that can be simulated


def read_shapes(folder: Path) -> list[Shape]:
    """In the order of their names. Loose and hidden files are passed over."""
    objects = [path for path in _listing(folder) if path.is_dir()]
    if not objects:
        raise InputError(f"{folder}: holds no folder of convex pieces; make them with `pivotlab shapes`")
    if len(objects) > MOST_OBJECTS:
        raise InputError(f"{folder}: holds {len(objects):,} objects, and the limit is {MOST_OBJECTS:,}")
    return [read_shape(own) for own in objects]


def read_shape(folder: Path) -> Shape:
    """Each STL file counts as its convex hull. Decompositions leave slivers, which are dropped."""
    paths = [path for path in _listing(folder) if path.suffix.lower() == ".stl"]
    if not 1 <= len(paths) <= MOST_PIECES:
        raise InputError(f"{folder}: holds {len(paths)} STL files, and an object has 1 to {MOST_PIECES} convex pieces")
    pieces_m = [np.unique(read_triangles(path).reshape(-1, 3), axis=0) for path in paths]
    size_m = np.ptp(np.concatenate(pieces_m), axis=0)
    if not SHORTEST_M / 2 <= size_m.max() <= LONGEST_M * 2:  # along the axes, it differs from a scan's own size
        raise InputError(f"{folder}: measures {size_text(size_m.tolist())}; its pieces must be in metres")
    if not (solid := [piece for piece in pieces_m if not is_flat(piece, size_m.max())]):
        raise InputError(f"{folder}: its pieces are flat, and have no volume")
    return shape_of(folder.name, solid)


def is_flat(points: Floats, length: float) -> bool:
    """Compared with the length of the whole object."""
    centred = points - points.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    return bool(np.ptp(centred @ axes[:, 0]) <= FLAT_SHARE * length)


def write_shape(folder: Path, pieces_m: Sequence[trimesh.Trimesh]) -> None:
    """The folder appears whole or not at all, and never replaces one that holds anything."""
    with refusing_os_errors(folder), tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        (whole := Path(scratch, "pieces")).mkdir()
        for number, piece in enumerate(pieces_m):
            piece.export(whole / f"piece_{number}.stl")
        whole.rename(folder)


def _listing(folder: Path) -> list[Path]:
    with refusing_os_errors(folder):
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
