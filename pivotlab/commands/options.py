"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object")]
CellOption = Annotated[str, typer.Option(metavar="sim|melfa-emulator|panda-sim|CELL.toml")]
ControllerOption = Annotated[str, typer.Option(metavar="student|teacher|mpc")]
DataOption = Annotated[
    Path, typer.Option(envvar="PIVOTLAB_DATA", metavar="DIR", help="The folder that holds the database and the runs")
]
ResultFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `pivotlab run` wrote")]
