"""`pivotlab backup` and `pivotlab restore`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from pivotcore.specs.errors import InputError, refusing_os_errors
from pivotlab.commands.options import DataOption
from webapp.data_folder import DEFAULT_DATA_DIR

Archive = Annotated[Path, typer.Argument(metavar="FILE.tar")]


def backup(file: Archive, data: DataOption = DEFAULT_DATA_DIR) -> None:
    """Write the web app's database and files to one archive. The app may keep running."""
    from pivotlab.serving.installation import open_installation

    if file.exists():
        raise InputError(f"{file}: exists already; choose another name")
    if not ((data / "pivotlab.sqlite3").exists() or os.environ.get("DATABASE_URL")):
        raise InputError(f"--data: {data} holds no database")
    open_installation(data, with_example=False)
    from webapp.backup import back_up

    with refusing_os_errors(file):
        back_up(file)
    print(f"Wrote {file}, {file.stat().st_size:,} bytes.")


def restore(file: Archive, data: DataOption = DEFAULT_DATA_DIR) -> None:
    """Fill a new data folder and its database from a backup."""
    from pivotlab.serving.installation import open_installation

    open_installation(data, with_example=False)
    from webapp.backup import restore_from

    with refusing_os_errors(file):
        restore_from(file)
    print(f"Restored {file} into {data}.")
