"""A folder of objects, each a folder of convex pieces: `NAME/piece_0.stl` and so on, in metres."""

from pathlib import Path

import numpy as np
import trimesh

from pivotcore.rearrange.shapes import Shape, shape_of


def read_shapes(folder: Path) -> list[Shape]:
    return [
        shape_of(own.name, [np.asarray(trimesh.load_mesh(path).vertices) for path in sorted(own.glob("*.stl"))])
        for own in sorted(folder.iterdir())
        if own.is_dir()
    ]
