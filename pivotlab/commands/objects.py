"""`pivotlab objects import`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from pivotcore.specs.errors import refusing_os_errors
from pivotlab.commands.options import DataOption
from webapp.data_folder import DEFAULT_DATA_DIR

objects = typer.Typer(help="The web app's catalog of objects.", no_args_is_help=True)


@objects.command("import")
def import_objects(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV or xlsx sheet, with units in its header")],
    data: DataOption = DEFAULT_DATA_DIR,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it holds")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON list")] = False,
) -> None:
    """Add a sheet's objects to the catalog, all or none."""
    from webapp.catalog.object_sheet import read_objects
    from webapp.catalog.task_files import toml_literal

    with refusing_os_errors(file), file.open("rb") as content:
        sheet = read_objects(content, str(file))
    effects = ["read"] * len(sheet.objects)
    if not dry_run:
        from pivotlab.serving.installation import open_installation

        open_installation(data)
        from webapp.catalog import services

        effects = [change.effect for change in services.import_objects(sheet.objects)]
    if sheet.ignored_columns:
        print(f"Ignored columns: {', '.join(sheet.ignored_columns)}", file=sys.stderr)
    if as_json:
        print(json.dumps([spec.given() for spec in sheet.objects], indent=2))
        return
    for effect, spec in zip(effects, sheet.objects, strict=True):
        values = (f"{key}={toml_literal(value)}" for key, value in spec.given().items() if key != "name")
        print(f"{effect:<10}{spec.name}:", *values)
