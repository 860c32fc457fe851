"""The `pivotlab` command. Each command imports what it needs when it runs, so that `--help` answers at once."""

import sys

import typer

from pivotcore.specs.errors import InputError
from pivotlab.commands.backup import backup, restore
from pivotlab.commands.cell import calibrate, conform, tags
from pivotlab.commands.check import check
from pivotlab.commands.evaluate import evaluate
from pivotlab.commands.objects import objects
from pivotlab.commands.run import run
from pivotlab.commands.runs import runs
from pivotlab.commands.shapes import shapes
from pivotlab.commands.study import study
from pivotlab.commands.token import token
from pivotlab.commands.tools import envelope, fit, gap
from pivotlab.commands.trial import repair, trial
from pivotlab.commands.up import up

app = typer.Typer(
    help="Train, compare and check contact-rich manipulation policies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(up, token, check, run, evaluate, study, shapes),
    *(trial, calibrate, conform, tags, repair),
    *(envelope, gap, fit, backup, restore),
):
    app.command()(command)
app.add_typer(objects, name="objects")
app.add_typer(runs, name="runs")


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.filename is None:
            raise
        print(f"Error: {error.filename}: {error.strerror}", file=sys.stderr)
        sys.exit(2)
