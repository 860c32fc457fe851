"""The `pivotlab` command."""

import sys

import typer

from pivotcore.specs.base import InputError

app = typer.Typer(
    help="Train, compare and check contact-rich manipulation policies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
