"""`pivotlab shapes`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pivotcore.specs.errors import InputError, refusing_os_errors
from pivotcore.specs.units import Unit
from pivotlab.commands.options import AsJson

if TYPE_CHECKING:
    from pivotcore.specs.scans import ObjectFacts


def shapes(
    scans: Annotated[list[Path], typer.Argument(metavar="SCAN...", help="STL, OBJ or GLB files, one per object")],
    units: Annotated[Unit, typer.Option(help="Of the files' coordinates")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For a task's object.meshes; it may hold other objects")],
    as_json: AsJson = False,
) -> None:
    """Split scans into convex pieces for the rearrange skill, and find their stable poses."""
    from pivotcore.specs.scans import NOTABLE_HOLES, object_name

    named: dict[str, Path] = {}
    for path in scans:
        name = object_name(path.name, named)
        if (out / name).exists():
            raise InputError(f"{out / name}: exists already; delete it, rename {path}, or choose another --out")
        named[name] = path
    from pivotcore.rearrange.decomposition import write_object
    from pivotcore.rearrange.scans import read_scan

    for path in scans:  # refuse any before the slow work; keeping them all could fill the memory
        (measures := read_scan(path).measures).check_unit(units, path)
        if measures.hole_share >= NOTABLE_HOLES:
            print(f"{path}: closing holes, {measures.hole_share:.0%} of its surface", file=sys.stderr)
    with refusing_os_errors(f"--out: {out}"):
        out.mkdir(parents=True, exist_ok=True)
    found = {}
    for name, path in named.items():
        print(f"Splitting {path}", file=sys.stderr)
        facts, _ = write_object(read_scan(path), units, out / name)
        found[name] = facts.model_dump()
        if not as_json:
            print(f"{out / name}: {_describe(facts)}", flush=True)
    if as_json:
        print(json.dumps(found, indent=2))


def _describe(facts: "ObjectFacts") -> str:
    from pivotcore.specs.scans import size_text

    traits = [size_text(facts.size_m), f"{facts.pieces} convex piece{'s' * (facts.pieces > 1)}"]
    traits += ["round"] * facts.is_round + ["cannot be turned over"] * (not facts.can_turn_over)
    poses = (
        f"  stable pose {number}: {pose.chance:4.0%} of drops, {size_text([pose.height_m])} tall"
        for number, pose in enumerate(facts.stable_poses, 1)
    )
    return "\n".join([", ".join(traits), *poses])
