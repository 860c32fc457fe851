"""The triangles of an STL, OBJ or GLB file. No other file or address that it names is ever opened."""

import codecs
import io
import json
import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh
from trimesh.exchange.stl import load_stl_binary

from pivotcore.specs.errors import InputError, refusing_os_errors
from pivotcore.specs.scans import MOST_TRIANGLES, check_file
from pivotcore.trials.interfaces import Floats

STL_HEADER_BYTES, STL_TRIANGLE_BYTES = 84, 50
GLB_HEADER = struct.Struct("<4sIII4s")  # magic, version, length, then the length and type of its first chunk
MOST_CORNERS = 1000  # of one face
LARGEST_COORDINATE = 1e12
Y_UP_TO_Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


def read_triangles(path: Path) -> Floats:
    """Three corners for each, in the file's own unit."""
    with refusing_os_errors(path):
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a file")
        check_file(path, path.stat().st_size)
        content = path.read_bytes()
    try:
        triangles = {".stl": _stl, ".obj": _obj, ".glb": _glb}[path.suffix.lower()](content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if len(triangles) == 0:
        raise InputError(f"{path}: has no faces; if it is a point cloud, make a mesh of it first")
    if not (np.abs(triangles) < LARGEST_COORDINATE).all():
        raise InputError(f"{path}: damaged, as some coordinates are not finite, or are beyond {LARGEST_COORDINATE:g}")
    return triangles


def _check_count(triangles: int) -> None:
    if triangles > MOST_TRIANGLES:
        raise InputError(f"has more than the limit of {MOST_TRIANGLES:,} triangles; decimate it")


def _text(content: bytes) -> str:
    """Only names and comments are ever outside ASCII, so their encoding does not matter."""
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    return io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace").read()


def _statements(text: str, *keywords: str) -> Iterator[tuple[int, str, list[str]]]:
    """The number, keyword and other words of each line that starts with one of these."""
    for number, line in enumerate(io.StringIO(text), 1):
        if (words := line.partition("#")[0].split()) and (keyword := words[0].lower()) in keywords:
            yield number, keyword, words[1:]


def _point(number: int, words: list[str]) -> tuple[float, float, float]:
    try:
        return float(words[0]), float(words[1]), float(words[2])
    except (ValueError, IndexError):
        found = " ".join(words)
        raise InputError(f"line {number}: expected three numbers such as 1.5, and found {found!r:.60}") from None


def _stl(content: bytes) -> Floats:
    count = int.from_bytes(content[STL_HEADER_BYTES - 4 : STL_HEADER_BYTES], "little")
    end = STL_HEADER_BYTES + count * STL_TRIANGLE_BYTES
    if 0 <= len(content) - end < STL_TRIANGLE_BYTES:  # some programs pad the file
        _check_count(count)
        corners = load_stl_binary(io.BytesIO(content[:end])).get("vertices", [])
        with np.errstate(invalid="ignore"):
            return np.array(corners, dtype=float).reshape(-1, 3, 3)
    start = _text(content[:1024])
    if "\0" in start:  # a binary file may start with "solid" too
        held = max(len(content) - STL_HEADER_BYTES, 0) // STL_TRIANGLE_BYTES
        raise InputError(f"cut short, or not an STL file: its header promises {count:,} triangles, and it has {held:,}")
    if not start.lstrip().lower().startswith("solid"):
        raise InputError('not an STL file: it is not binary, and does not start with "solid"')
    statements = list(_statements(_text(content), "vertex", "endsolid"))
    if not statements or statements[-1][1] != "endsolid":
        raise InputError('cut short: it does not end with "endsolid"')
    points = [_point(number, words) for number, keyword, words in statements if keyword == "vertex"]
    if len(points) % 3:
        raise InputError("damaged, as a facet does not have three vertices")
    _check_count(len(points) // 3)
    return np.array(points).reshape(-1, 3, 3)


def _obj(content: bytes) -> Floats:
    """trimesh misreads relative indices in a file of several objects, and fills in the notches of a polygon."""
    text = _text(content).replace("\\\n", " ")
    _check_count(text.count("\nf "))
    points: list[tuple[float, float, float]] = []
    faces: list[list[int]] = []
    for number, keyword, words in _statements(text, "v", "f"):
        if keyword == "v":
            points.append(_point(number, words))
        else:
            faces.append(_face(number, words, len(points)))
    if not points:
        raise InputError("not an OBJ file: it has no vertices")
    _check_count(sum(len(face) - 2 for face in faces))
    vertices = np.array(points)
    corners = np.array([own for face in faces for own in _triangulated(face, vertices)], dtype=int).reshape(-1, 3)
    # The format has no mark at its end, but a file that stops within a line and leaves vertices unused has lost it.
    if faces and not text.endswith("\n") and len(np.unique(corners)) < 0.99 * len(vertices):
        raise InputError("cut short: it ends within a line, and some vertices have no face")
    return np.asarray(vertices[corners])


def _face(number: int, words: list[str], vertex_count: int) -> list[int]:
    try:
        face = [own - 1 if (own := int(word.partition("/")[0])) > 0 else vertex_count + own for word in words]
    except ValueError:
        raise InputError(f"line {number}: expected numbers of vertices, and found {' '.join(words)!r:.60}") from None
    if not 3 <= len(face) <= MOST_CORNERS:
        raise InputError(f"line {number}: a face has {len(face)} corners, and needs 3 to {MOST_CORNERS}")
    if min(face) < 0 or max(face) >= vertex_count:
        raise InputError(f"line {number}: a face names a vertex that no earlier line gives")
    return face


def _triangulated(face: list[int], vertices: Floats) -> Iterator[list[int]]:
    """Polygons from CAD have notches, so their ears are clipped. A quad is simply halved."""
    if len(face) > 4 and np.isfinite(points := vertices[face] - vertices[face[0]]).all():
        normal = np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0)
        up = int(np.abs(normal).argmax())
        flat = points[:, (up + 1) % 3] + 1j * np.sign(normal[up]) * points[:, (up + 2) % 3]  # anticlockwise
        while len(face) > 3 and (ear := _ear(flat)) is not None:
            yield [face[ear - 1], face[ear], face[(ear + 1) % len(face)]]
            face, flat = face[:ear] + face[ear + 1 :], np.delete(flat, ear)
    yield from ([face[0], face[n], face[n + 1]] for n in range(1, len(face) - 1))


def _ear(polygon: Floats) -> int | None:
    """A convex corner whose triangle holds no other. The corners are complex numbers."""
    before, after = np.roll(polygon, 1), np.roll(polygon, -1)
    for corner in np.flatnonzero(((polygon - before).conj() * (after - polygon)).imag > 0):
        own = np.array([before[corner], polygon[corner], after[corner]])[:, None]
        is_inside = (((np.roll(own, -1) - own).conj() * (polygon - own)).imag >= 0).all(axis=0)
        if not (is_inside & (polygon != own).all(axis=0)).any():
            return int(corner)
    return None


def _glb(content: bytes) -> Floats:
    if len(content) < GLB_HEADER.size or not content.startswith(b"glTF"):
        raise InputError('not a GLB file: it does not start with "glTF"')
    _, version, length, json_length, _ = GLB_HEADER.unpack_from(content)
    if version != 2:
        raise InputError(f"is glTF version {version}; export it as version 2")
    if len(content) < length:
        raise InputError(f"cut short: its header promises {length:,} bytes, and it has {len(content):,}")
    try:
        _check_plain(content[GLB_HEADER.size : GLB_HEADER.size + json_length])
        scene = trimesh.load_scene(io.BytesIO(content), "glb", skip_materials=True, process=False)
        nodes = [(pose, scene.geometry[name]) for pose, name in map(scene.graph.get, scene.graph.nodes_geometry)]
        meshes = [(pose, mesh) for pose, mesh in nodes if isinstance(mesh, trimesh.Trimesh)]
        _check_count(sum(len(mesh.faces) for _, mesh in meshes))
        placed = [mesh.vertices[mesh.faces] @ pose[:3, :3].T + pose[:3, 3] for pose, mesh in meshes]
    except (InputError, MemoryError):
        raise
    except Exception as error:  # trimesh validates nothing, so a damaged file can raise anything
        raise InputError(f"damaged, or not a GLB file ({type(error).__name__}: {error!s:.100})") from None
    return np.asarray(np.concatenate([np.empty((0, 3, 3)), *placed]) @ Y_UP_TO_Z_UP.T)


def _check_plain(description: bytes) -> None:
    """Refuse what trimesh would look for elsewhere, or read as zeros."""
    parts = json.loads(description)
    if any(not re.match("data:[^,]*;base64,", own["uri"]) for own in parts.get("buffers", []) if "uri" in own):
        raise InputError("keeps its mesh in another file; export it as a single GLB file")
    for extension in parts.get("extensionsRequired", []):
        if not re.search("material|texture|light", extension):
            raise InputError(f"needs the extension {extension!r:.60}; export it without compression")
    for primitive in (own for mesh in parts.get("meshes", []) for own in mesh["primitives"]):
        positions = parts["accessors"][primitive["attributes"]["POSITION"]]
        if "sparse" in positions or "bufferView" not in positions:
            raise InputError("has sparse or compressed vertices; export it without compression")
