"""`pivotlab backup` and `pivotlab restore`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from pivotcore.specs.errors import InputError
from pivotlab.commands.up import DataOption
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

    try:
        back_up(file)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    print(f"Wrote {file}, {file.stat().st_size:,} bytes.")


def restore(file: Archive, data: DataOption = DEFAULT_DATA_DIR) -> None:
    """Fill a new data folder and its database from a backup."""
    from pivotlab.serving.installation import open_installation

    open_installation(data, with_example=False)
    from webapp.backup import restore_from

    try:
        restore_from(file)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    print(f"Restored {file} into {data}.")
