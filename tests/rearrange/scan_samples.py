"""Small scans, in millimetres, written as different programs write them."""

import json
import struct

import numpy as np
import trimesh

BOX_MM = (120, 80, 50)
# An L-shaped prism, 30 thick, as CAD writes it: a polygon for each face.
OUTLINE_MM = [(100, 0), (100, 30), (30, 30), (30, 100), (0, 100), (0, 0)]
BRACKET_MM3 = (100 * 30 + 70 * 30) * 30
BRACKET_OBJ = "".join(
    [
        *(f"v {x} {y} {z}\n" for z in (0, 30) for x, y in OUTLINE_MM),
        "f 1 6 5 4 3 2\nf 7 8 9 10 11 12\n",
        *(f"f {n + 1} {(n + 1) % 6 + 1} {(n + 1) % 6 + 7} {n + 7}\n" for n in range(6)),
    ]
).encode()


def box(extents=BOX_MM):
    return trimesh.creation.box(extents)


def exported(mesh, kind):
    content = mesh.export(file_type=kind)
    return content.encode() if isinstance(content, str) else content


def box_with(vertex):
    mesh = box()
    return trimesh.Trimesh(np.vstack([mesh.vertices[:-1], vertex]), mesh.faces, process=False)


def edited_glb(edit):
    content = exported(box(), "glb")
    length = struct.unpack_from("<I", content, 12)[0]
    edit(description := json.loads(content[20 : 20 + length]))
    text = json.dumps(description).encode()
    text += b" " * (-len(text) % 4)
    rest = content[20 + length :]
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(rest), len(text), b"JSON") + text + rest
