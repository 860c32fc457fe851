import codecs
import json
import os
import re

import numpy as np
import pytest
import trimesh
from typer.testing import CliRunner

from pivotcore.rearrange import decomposition, mesh_files
from pivotcore.rearrange.decomposition import write_object
from pivotcore.rearrange.poses import from_coordinates, moved
from pivotcore.rearrange.scans import DRAWN_TRIANGLES, coarse_copy, read_scan
from pivotcore.rearrange.shape_folder import MOST_PIECES, read_shapes, write_shape
from pivotcore.specs.errors import InputError
from pivotcore.specs.scans import MOST_BYTES, object_name
from pivotlab.cli import app

from .scan_samples import BOX_MM, BRACKET_MM3, BRACKET_OBJ, box, box_with, edited_glb, exported

STL, TEXT_STL, OBJ, GLB = (exported(box(), kind) for kind in ("stl", "stl_ascii", "obj", "glb"))
QUADS = "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n"


def quad_box(xs, faces=QUADS):
    return "".join(f"v {x} {y} {z}\n" for x in xs for y in (0, 80) for z in (0, 50)) + faces


def two_halves_glb():
    """One cube, used twice under a scaled parent."""
    scene = trimesh.Scene()
    scene.graph.update("parent", matrix=np.diag([60, 80, 50, 1]))
    scene.add_geometry(box((1, 1, 1)), "left", "cube", "parent")
    scene.graph.update("right", "parent", geometry="cube", translation=(1, 0, 0))
    return exported(scene, "glb")


RELATIVE = re.sub(r"\d", lambda number: str(int(number[0]) - 9), QUADS)
TURNED = trimesh.transformations.euler_matrix(0.3, 0.5, 0.7)
BOXES = {
    "binary.stl": STL,
    "CAPITALS.STL": STL,
    "solid-header.stl": b"solid W\xfcrfel".ljust(80) + STL[80:],
    "padded.stl": STL + b"\r\n",
    "text.stl": TEXT_STL,
    "windows.stl": codecs.BOM_UTF8 + TEXT_STL.upper().replace(b"\n", b"\r\n"),
    "turned.stl": exported(box().apply_transform(TURNED), "stl"),
    "plain.obj": OBJ,
    "windows.obj": codecs.BOM_UTF8 + quad_box((0, 120)).replace("\n", "\r\n").encode(),
    "powershell.obj": OBJ.decode().encode("utf-16"),
    "tabs.obj": quad_box((0, 120)).replace(" ", "\t").replace("\n", " # note\n  ").encode(),
    "textured.obj": b"# W\xfcrfel\nmtllib gone.mtl\nusemtl a\nvt 0 0\n"
    + quad_box((0, 120), re.sub(r"(\d)", r"\1/1/1", QUADS)).encode(),
    "relative.obj": (quad_box((0, 60), RELATIVE) + quad_box((60, 120), RELATIVE)).encode(),
    "stray-vertex.obj": OBJ + b"\nv 900 900 900\n",
    "far-away.obj": exported(box().apply_translation((5e8, -4e9, 1e5)), "obj"),
    "plain.glb": GLB,
    "scene.glb": two_halves_glb(),
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", BOXES)
def test_a_box_is_the_same_however_it_was_saved(saved, name):
    scan = read_scan(saved(name, BOXES[name]))
    assert scan.measures.size == pytest.approx(BOX_MM, rel=1e-4)
    assert scan.surface.volume * scan.scale**3 == pytest.approx(np.prod(BOX_MM), rel=1e-4)
    assert (scan.measures.hole_share, scan.measures.possible_units[0]) == (0, "mm")


def test_a_polygon_keeps_its_notch(saved):
    scan = read_scan(saved("bracket.obj", BRACKET_OBJ))
    assert scan.surface.area * scan.scale**2 == pytest.approx(2 * BRACKET_MM3 / 30 + 400 * 30)


BROKEN = {
    "empty.stl": (b"", "is empty"),
    "scan.ply": (b"ply", "not an STL, OBJ or GLB"),
    "cut.stl": (STL[:400], "promises 12 triangles, and it has 6"),
    "cut-text.stl": (TEXT_STL[:600], "cut short"),
    "none.stl": (bytes(84), "has no faces"),
    "page.stl": (b"<html>Not found</html>", "not an STL file"),
    "nan.stl": (exported(box_with((np.nan, 0, 0)), "stl"), "not finite"),
    "infinite.obj": (quad_box((0, "inf")).encode(), "not finite"),
    "commas.obj": (quad_box((0, "1,5")).encode(), "line 5: expected three numbers"),
    "cloud.obj": (quad_box((0, 120), "").encode(), "point cloud"),
    "cut-face.obj": (quad_box((0, 120))[:-5].encode(), "line 14: a face has 2 corners"),
    "cut.obj": (quad_box((0, 120), "f 1 2 4 3").encode(), "cut short"),
    "lost-vertex.obj": (quad_box((0, 120), "f 1 2 9\n").encode(), "line 9: a face names a vertex"),
    "zero.obj": (quad_box((0, 120), "f 0 1 2\n").encode(), "line 9: a face names a vertex"),
    "binary.obj": (STL, "not an OBJ file"),
    "point.obj": (b"v 1 1 1\nf 1 1 1\n", "is flat"),
    "sheet.stl": (exported(box((100, 100, 0.001)).apply_transform(TURNED), "stl"), "is flat"),
    "building.stl": (exported(box((9000, 9000, 9000)), "stl"), "is 9e\\+03 long"),
    "cut.glb": (GLB[:-30], "cut short"),
    "text.glb": (b'{"asset": {"version": "2.0"}}', "not a GLB file"),
    "lost-part.glb": (edited_glb(lambda parts: parts.pop("accessors")), "damaged"),
    "outside.glb": (edited_glb(lambda parts: parts["buffers"][0].update(uri="mesh.bin")), "in another file"),
    "draco.glb": (
        edited_glb(lambda parts: parts.update(extensionsRequired=["KHR_draco_mesh_compression"])),
        "without compression",
    ),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_scan_is_refused_with_its_cause(saved, name):
    content, cause = BROKEN[name]
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_scan(saved(name, content))


def test_an_oversized_scan_is_refused(saved, monkeypatch):
    os.truncate(huge := saved("huge.stl", STL), MOST_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 64,000,000"):
        read_scan(huge)
    monkeypatch.setattr(mesh_files, "MOST_TRIANGLES", 11)
    for name in ("binary.stl", "text.stl", "windows.obj", "plain.glb"):
        with pytest.raises(InputError, match="limit of 11 triangles"):
            read_scan(saved(name, BOXES[name]))


def test_no_file_that_a_scan_names_is_opened(saved, monkeypatch):
    material, opened, real_open = saved("gone.mtl", b"newmtl a\n"), [], open
    monkeypatch.setattr("builtins.open", lambda path, *a, **k: opened.append(str(path)) or real_open(path, *a, **k))
    read_scan(saved("textured.obj", b"mtllib gone.mtl\n" + OBJ))
    read_scan(saved("textured.glb", edited_glb(lambda parts: parts.update(images=[{"uri": material.name}]))))
    assert str(material) not in opened
    trimesh.load_mesh(material.with_name("textured.obj"))
    assert str(material) in opened, "this is how trimesh would have opened it"


def test_a_box_without_its_underside_is_one_solid_piece_with_six_faces(saved, tmp_path, monkeypatch):
    monkeypatch.delattr(decomposition.coacd, "run_coacd")
    mesh = box().subdivide().subdivide()
    mesh.update_faces(mesh.face_normals[:, 2] > -0.5)
    scan = read_scan(saved("box.stl", exported(mesh, "stl")))
    assert scan.measures.hole_share == pytest.approx(120 * 80 / box().area, abs=1e-3)
    facts, drawing = write_object(scan, "mm", tmp_path / "box")
    assert [round(pose.height_m, 4) for pose in facts.stable_poses] == [0.05, 0.05, 0.08, 0.08, 0.12, 0.12]
    (piece,) = drawing.pieces
    for pose in facts.stable_poses:
        heights_m = moved(from_coordinates(np.array(pose.pose)), np.array(piece.vertices_m))[:, 2]
        assert (heights_m.min(), heights_m.max()) == pytest.approx((0, pose.height_m), abs=1e-4)


def test_a_dense_scan_is_drawn_with_fewer_triangles_at_its_size(saved):
    drawn = coarse_copy(read_scan(saved("ball.stl", exported(trimesh.creation.icosphere(5, 40), "stl"))))
    assert 3000 < len(drawn.triangles) <= DRAWN_TRIANGLES
    assert np.linalg.norm(drawn.vertices_m, axis=1) == pytest.approx(40, rel=0.01)


def shapes(*arguments):
    return CliRunner().invoke(app, ["shapes", *map(str, arguments)], catch_exceptions=False).stdout


def test_the_command_writes_a_folder_that_a_task_reads(saved, tmp_path):
    out, can = tmp_path / "my shapes", saved("tin can.glb", exported(trimesh.creation.cylinder(33, 115), "glb"))
    printed = shapes(can, "--units", "mm", "--out", out)
    assert re.search(r"tin_can: 115 . 66 . 66 mm, 1 convex piece, round\n  stable pose 1: .* 66 mm tall", printed)
    facts = json.loads(shapes(saved("bracket.obj", BRACKET_OBJ), "--units", "mm", "--out", out, "--json"))["bracket"]
    bracket, tin = read_shapes(out)
    assert (bracket.name, tin.name, len(tin.rests)) == ("bracket", "tin_can", 3)
    assert 2 <= facts["pieces"] == len(bracket.pieces) <= decomposition.MOST_PIECES
    pieces_mm = [trimesh.load_mesh(path).apply_scale(1000) for path in (out / "bracket").iterdir()]
    assert trimesh.util.concatenate(pieces_mm).extents == pytest.approx((100, 100, 30), abs=0.1)
    assert sum(piece.volume for piece in pieces_mm) == pytest.approx(BRACKET_MM3, rel=0.15)  # its hull has 48% more


def test_the_command_writes_nothing_if_any_scan_is_refused_and_never_overwrites(saved, tmp_path):
    good, out = saved("box.stl", STL), tmp_path / "out"
    with pytest.raises(InputError, match=r"in m it measures 120 . 80 . 50 m.*is it in mm\?"):
        shapes(good, "--units", "m", "--out", out)
    with pytest.raises(InputError, match=r"gone\.stl: No such file"):
        shapes(good, tmp_path / "gone.stl", "--units", "mm", "--out", out)
    assert not out.exists()
    shapes(good, "--units", "mm", "--out", out)
    before = (out / "box/piece_0.stl").read_bytes()
    with pytest.raises(InputError, match="box: exists already"):
        shapes(saved("box.obj", BRACKET_OBJ), "--units", "mm", "--out", out)
    with pytest.raises(InputError, match="box: "):
        write_shape(out / "box", [box()])
    assert [path.read_bytes() for path in out.rglob("*.stl")] == [before]


def test_names_are_safe_and_distinct():
    names = [object_name(name, ["Textured"]) for name in ("textured.obj", "..stl", "Tasse grün (2).stl", "__a<b>.obj")]
    assert names == ["textured-2", "object", "Tasse_grün_2", "a_b"]


BOX_M = exported(box((0.12, 0.08, 0.05)), "stl")
SLIVER_M = exported(box((0.1, 0.05, 1e-6)), "stl")


def folder_with(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return tmp_path


def test_a_folder_may_hold_loose_and_hidden_files_and_slivers(tmp_path):
    clutter = dict.fromkeys(["masses.csv", "a/._piece_0.stl", "a/notes.txt", "__MACOSX/a.stl", ".git/HEAD"], b"x")
    files = {"b/piece_0.STL": BOX_M, "a/piece_0.stl": BOX_M, "a/piece_1.stl": SLIVER_M} | clutter
    found = read_shapes(folder_with(tmp_path, files))
    assert [(shape.name, len(shape.pieces)) for shape in found] == [("a", 1), ("b", 1)]
    assert found[0].radius_m == pytest.approx(np.linalg.norm((0.06, 0.04, 0.025)))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"scan.stl": BOX_M}, "holds no folder of convex pieces"),
        ({"a/scan.obj": OBJ}, "a: holds 0 STL files"),
        ({f"a/piece_{n}.stl": BOX_M for n in range(MOST_PIECES + 1)}, "a: holds 65 STL files"),
        ({"a/piece_0.stl": STL}, "a: measures 120 . 80 . 50 m; its pieces must be in metres"),
        ({"a/piece_0.stl": SLIVER_M}, "a: its pieces are flat"),
        ({"a/piece_0.stl": BOX_M, "a/piece_1.stl": BOX_M[:-9]}, "piece_1.stl: cut short"),
    ],
)
def test_a_bad_folder_is_refused_with_its_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read_shapes(folder_with(tmp_path, files))
