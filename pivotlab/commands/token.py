"""`pivotlab token`."""

from typing import Annotated

import typer

from pivotlab.commands.options import DataOption
from webapp.data_folder import DEFAULT_DATA_DIR


def token(
    data: DataOption = DEFAULT_DATA_DIR,
    user: Annotated[str | None, typer.Option(help="Whose it is; by default the owner's")] = None,
    sign_in: Annotated[bool, typer.Option("--sign-in", help="Print a one-time sign-in link instead")] = False,
) -> None:
    """Print a new API token."""
    from pivotlab.serving import installation

    installation.open_installation(data)
    print(installation.sign_in_link(data, user) if sign_in else installation.api_token(user))
