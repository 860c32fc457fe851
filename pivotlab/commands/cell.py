"""`pivotlab calibrate`, `conform` and `tags`, which prepare a cell for trials."""

import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pivotcore.specs.errors import InputError, refusing_os_errors
from pivotlab.commands.options import CellOption

if TYPE_CHECKING:
    from pivotcore.specs.console import AnySetup
    from pivotcore.specs.panda_cell import AnyCell
    from pivotcore.specs.skills import AnyTask


def calibrate(cell: Annotated[str, typer.Argument(metavar="CELL.toml")]) -> None:
    """Find the camera, zero the force sensor and confirm its axes. The robot does not move."""
    from pivotcore.specs.calibration import calibration_path
    from pivotcore.specs.panda_cell import PandaCell
    from pivotcore.specs.rearrange import RearrangeTask
    from pivotcore.specs.task import Task
    from pivotcore.trials.opening import open_cell
    from pivotlab.operator import attend_calibration

    is_panda = isinstance(_load_cell(cell), PandaCell)
    task = (
        RearrangeTask.parse({"name": "Calibration", "object": {"shapes": 1}}) if is_panda else Task(name="Calibration")
    )
    setup = cell_setup(cell, {} if is_panda else {"controller": "mpc"}, task, task, {})
    with closing(open_cell(setup, with_controller=False)) as operating:
        attend_calibration(operating)
        if not setup.config.cell.robot.is_simulated:
            operating.rig.calibration.write(calibration_path(Path(cell)))
            print(f"Saved as {calibration_path(Path(cell))}")


def conform(
    cell: Annotated[str, typer.Argument(metavar="CELL.toml")],
    move: Annotated[
        bool, typer.Option("--move", help="Also raise the flange 5 mm, or turn a Franka's hand, and back")
    ] = False,
) -> None:
    """Check that a real cell's robot and camera drivers keep their protocols."""
    from pivotcore.hardware import conformance, drivers
    from pivotcore.specs.panda_cell import PandaCell
    from pivotlab.operator import ask

    spec = _load_cell(cell)
    if spec.robot.is_simulated:
        raise InputError(f"{cell}: a simulated cell has no drivers of its own to check")
    if move:
        motion = "The hand will turn 6 degrees" if isinstance(spec, PandaCell) else "The flange will rise 5 mm"
        ask(f"{motion}, with no force guard. Type the cell's name, {spec.name}, to allow it:", spec.name)
    with drivers.lock_robot(spec.robot):
        if isinstance(spec, PandaCell):
            conformance.check_joint_robot(drivers.open_joint_robot(spec.robot), move)
        else:
            conformance.check_robot(drivers.open_robot(spec.robot), move)
    print(f"The robot driver {spec.robot.driver} conforms{'' if move else ', as far as shows without --move'}.")
    conformance.check_camera(drivers.open_camera(spec.camera))
    print(f"The camera driver {spec.camera.driver} conforms.")


def tags(cell: CellOption, out: Annotated[Path, typer.Option(metavar="FILE.html")]) -> None:
    """Write the calibration sheet and the object's tag, to print from a browser."""
    from pivotcore.perception.printouts import printable_html

    page = printable_html(_load_cell(cell).tag_size_m)
    check_is_new(out, "--out")
    out.write_text(page, encoding="utf-8")


def _load_cell(name_or_path: str) -> "AnyCell":
    from pivotcore.specs.panda_cell import BUILT_IN_CELLS, parse_cell
    from pivotcore.specs.pipeline import read_task_file

    if name_or_path in BUILT_IN_CELLS:
        return BUILT_IN_CELLS[name_or_path]
    if not Path(name_or_path).exists():
        raise InputError(f"--cell: {name_or_path} is neither {' nor '.join(BUILT_IN_CELLS)} nor a file")
    return parse_cell(read_task_file(Path(name_or_path)))


def cell_setup(
    cell: str, config: dict[str, object], task: "AnyTask", trained_on: "AnyTask", inputs: dict[str, Path]
) -> "AnySetup":
    from pivotcore.specs.calibration import Calibration, calibration_path
    from pivotcore.specs.console import setup_for

    setup, stored = setup_for(_load_cell(cell), config, task, trained_on), calibration_path(Path(cell))
    parsed = setup.config
    if not parsed.cell.robot.is_simulated and not sys.stdin.isatty():
        raise InputError(f"--cell: {parsed.cell.name} is a real cell, which needs an operator at a terminal")
    calibration = Calibration.read(stored) if stored.exists() else None
    return setup.model_copy(update={"calibration": calibration, "inputs": inputs})


def check_is_new(path: Path, option: str) -> None:
    with refusing_os_errors(f"{option}: {path}"):
        path.open("x").close()
        path.unlink()
