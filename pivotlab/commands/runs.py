"""`pivotlab runs import`."""

from typing import Annotated

import typer

from pivotlab.commands.options import DataOption, ResultFolder
from webapp.data_folder import DEFAULT_DATA_DIR

runs = typer.Typer(help="The web app's runs.", no_args_is_help=True)


@runs.command("import")
def import_runs(
    folder: ResultFolder,
    data: DataOption = DEFAULT_DATA_DIR,
    user: Annotated[str | None, typer.Option(help="Whose they are; by default the owner's")] = None,
) -> None:
    """Copy a folder's finished runs into the web app, as a pipeline."""
    from pivotlab.serving.installation import open_installation

    open_installation(data)
    from webapp.accounts.services import user_named
    from webapp.runs.importing import import_folder

    pipeline = import_folder(folder, user_named(user))
    print(f"{pipeline}: {', '.join(map(str, pipeline.runs.all()))}")
