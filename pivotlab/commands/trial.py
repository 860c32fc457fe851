"""`pivotlab trial`, and the commands that prepare a cell for it and mend its recording."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pivotcore.specs.base import InputError
from pivotcore.specs.cell import SIMULATED_DRIVERS, Cell, simulated_cell
from pivotcore.specs.pipeline import parse_assignments, read_task_file, with_overrides

if TYPE_CHECKING:
    from pivotcore.specs.console import Setup

CellOption = Annotated[str, typer.Option(metavar="sim|melfa-emulator|CELL.toml")]


def trial(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `pivotlab run` wrote")],
    cell: CellOption,
    record: Annotated[Path, typer.Option(metavar="FILE.mcap", help="Must not exist yet")],
    controller: Annotated[str, typer.Option(metavar="student|teacher|mpc")] = "student",
    seed: Annotated[int, typer.Option(metavar="N", help="Of the simulated box and start")] = 0,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Describe the object, as object.mass_kg=0.2")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object")] = False,
) -> None:
    """Run one real-time trial. A simulated cell needs nobody; a real one is armed at this terminal."""
    from pivotcore.specs.task import Task
    from pivotcore.stages.folder import read_result

    trained_on, inputs = read_result(folder)
    task = Task.parse(with_overrides(trained_on.model_dump(mode="json"), parse_assignments(changes or [])))
    inputs |= _newest_envelope(folder, controller)
    setup = _setup(cell, {"controller": controller, "seed": seed}, task=task, trained_on=trained_on, inputs=inputs)
    if controller != "mpc" and controller not in inputs:
        raise InputError(f"controller: {folder} holds no finished {controller}")
    _check_is_new(record, "--record")

    from pivotcore.trials.checklist import require
    from pivotcore.trials.fitness import fitness_checks
    from pivotcore.trials.rig import Rig
    from pivotlab.operator import attend_trial

    require(fitness_checks(setup, None), "start")
    with closing(Rig(setup)) as rig:
        summary = attend_trial(rig, record)
    words = (
        f"{summary['outcome']}: {summary['cause'] or 'clean'}. Peak force {summary['peak_force_n']:.1f} N, on the "
        f"{summary['nature']} cell {summary['cell']}. "
        + (f"Recorded in {record}" if summary["is_recorded"] else f"{record} could not be written whole")
    )
    print(json.dumps(summary, indent=2) if as_json else words)


def calibrate(cell: Annotated[str, typer.Argument(metavar="CELL.toml")]) -> None:
    """Find the camera, zero the force sensor and confirm its axes. The robot does not move."""
    from pivotcore.specs.calibration import calibration_path
    from pivotcore.specs.task import Task
    from pivotcore.trials.rig import Rig
    from pivotlab.operator import attend_calibration

    task = Task(name="Calibration")
    with closing(Rig(_setup(cell, {"controller": "mpc"}, task=task, trained_on=task), with_controller=False)) as rig:
        attend_calibration(rig)
        if not rig.cell.robot.is_simulated:
            rig.calibration.write(calibration_path(Path(cell)))
            print(f"Saved as {calibration_path(Path(cell))}")


def conform(
    cell: Annotated[str, typer.Argument(metavar="CELL.toml")],
    move: Annotated[bool, typer.Option("--move", help="Also raise the flange by 5 mm and bring it back")] = False,
) -> None:
    """Check that a real cell's robot and camera drivers keep their protocols."""
    from pivotcore.hardware import conformance, drivers
    from pivotlab.operator import ask

    spec = _load_cell(cell)
    if spec.robot.is_simulated:
        raise InputError(f"{cell}: a simulated cell has no drivers of its own to check")
    if move:
        ask(
            f"The flange will rise 5 mm, with no force guard. Type the cell's name, {spec.name}, to allow it:",
            spec.name,
        )
    with drivers.lock_robot(spec.robot):
        conformance.check_robot(drivers.open_robot(spec.robot), move)
    print(f"The robot driver {spec.robot.driver} conforms{'' if move else ', as far as shows without --move'}.")
    conformance.check_camera(drivers.open_camera(spec.camera))
    print(f"The camera driver {spec.camera.driver} conforms.")


def tags(cell: CellOption, out: Annotated[Path, typer.Option(metavar="FILE.html")]) -> None:
    """Write the calibration sheet and the object's tag, to print from a browser."""
    from pivotcore.perception.printouts import printable_html

    page = printable_html(_load_cell(cell).perception.tag_size_m)
    _check_is_new(out, "--out")
    out.write_text(page, encoding="utf-8")


def repair(recording: Annotated[Path, typer.Argument(metavar="FILE.mcap")]) -> None:
    """Complete the recording of a trial whose process was killed, so that every viewer opens it."""
    from pivotcore.trials.repair import repair_recording

    count = repair_recording(recording)
    print("It is whole already." if count is None else f"Kept {count} messages.")


def _newest_envelope(folder: Path, controller: str) -> dict[str, Path]:
    from pivotcore.specs.stored import RunRecord

    for path in sorted(folder.glob("envelopes/*/run.json"), reverse=True):
        if (RunRecord.read(path).summary or {}).get("controller") == controller:
            return {"envelope": path.parent}
    return {}


def _load_cell(name_or_path: str) -> Cell:
    if name_or_path in SIMULATED_DRIVERS:
        return simulated_cell(name_or_path)
    if not Path(name_or_path).exists():
        raise InputError(f"--cell: {name_or_path} is neither {' nor '.join(SIMULATED_DRIVERS)} nor a file")
    return Cell.parse(read_task_file(Path(name_or_path)))


def _setup(cell: str, config: dict[str, object], **fields: object) -> "Setup":
    from pivotcore.specs.calibration import Calibration, calibration_path
    from pivotcore.specs.configs.trial import TrialConfig
    from pivotcore.specs.console import Setup

    parsed, stored = TrialConfig.parse(config | {"cell": _load_cell(cell)}), calibration_path(Path(cell))
    if not parsed.cell.robot.is_simulated and not sys.stdin.isatty():
        raise InputError(f"--cell: {parsed.cell.name} is a real cell, which needs an operator at a terminal")
    calibration = Calibration.read(stored) if stored.exists() else None
    return Setup.model_validate({"config": parsed, "calibration": calibration, **fields})


def _check_is_new(path: Path, option: str) -> None:
    try:
        path.open("x").close()
        path.unlink()
    except OSError as error:
        raise InputError(f"{option}: {path}: {error.strerror}") from None
