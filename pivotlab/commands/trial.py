"""`pivotlab trial`, and the commands that prepare a cell for it and mend its recording."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pivotcore.specs.errors import InputError, refusing_os_errors

if TYPE_CHECKING:
    from pivotcore.specs.console import AnySetup, Order
    from pivotcore.specs.panda_cell import AnyCell
    from pivotcore.specs.skills import AnyTask

CellOption = Annotated[str, typer.Option(metavar="sim|melfa-emulator|panda-sim|CELL.toml")]


def trial(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `pivotlab run` wrote")],
    cell: CellOption,
    record: Annotated[Path, typer.Option(metavar="FILE.mcap", help="Must not exist yet")],
    controller: Annotated[str, typer.Option(metavar="student|teacher|mpc")] = "student",
    seed: Annotated[int, typer.Option(metavar="N", help="Of the simulated object, start and goal")] = 0,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Describe the object, as object.mass_kg=0.2")
    ] = None,
    goal: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE", help="rearrange: x_m, y_m, roll_deg, pitch_deg, yaw_deg; else it is recorded"
        ),
    ] = None,
    name: Annotated[
        str, typer.Option("--object", metavar="NAME", help="Its name; on panda-sim, one of the task's shapes")
    ] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object")] = False,
) -> None:
    """Run one real-time trial. A simulated cell needs nobody; a real one is armed at this terminal."""
    from pivotcore.specs.console import Setup
    from pivotcore.specs.pipeline import parse_changes, with_overrides
    from pivotcore.specs.skills import parse_task
    from pivotcore.stages.folder import check_meshes_exist, read_result

    trained_on, inputs = read_result(folder)
    task = parse_task(with_overrides(trained_on.model_dump(mode="json"), parse_changes(changes)))
    inputs |= _newest_envelope(folder, controller)
    setup = _setup(cell, {"controller": controller, "seed": seed, "object": name}, task, trained_on, inputs)
    if controller != "mpc" and controller not in inputs:
        raise InputError(f"controller: {folder} holds no finished {controller}")
    if isinstance(setup, Setup) and goal:
        raise InputError("--goal: a pivoted box's goal is fixed")
    order = None if isinstance(setup, Setup) else _goal_order(goal)
    if setup.config.cell.robot.is_simulated:
        check_meshes_exist(task)
    _check_is_new(record, "--record")

    from pivotcore.trials.checklist import require
    from pivotcore.trials.opening import fitness_of, open_cell
    from pivotlab.operator import attend_trial

    require(fitness_of(setup), "start")
    with closing(open_cell(setup)) as operating:
        summary = attend_trial(operating, record, order)
    words = (
        f"{summary['outcome']}: {summary['cause'] or 'clean'}. Peak force {summary['peak_force_n']:.1f} N, on the "
        f"{summary['nature']} cell {summary['cell']}. "
        + (f"Final error by ICP: {summary['icp']}. " if "icp" in summary else "")
        + (f"Recorded in {record}" if summary["is_recorded"] else f"{record} could not be written whole")
    )
    print(json.dumps(summary, indent=2) if as_json else words)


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
    setup = _setup(cell, {} if is_panda else {"controller": "mpc"}, task, task, {})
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
    _check_is_new(out, "--out")
    out.write_text(page, encoding="utf-8")


def repair(recording: Annotated[Path, typer.Argument(metavar="FILE.mcap")]) -> None:
    """Complete the recording of a trial whose process was killed, so that every viewer opens it."""
    from pivotcore.trials.repair import repair_recording

    count = repair_recording(recording)
    print("It is whole already." if count is None else f"Kept {count} messages.")


def _newest_envelope(folder: Path, controller: str) -> dict[str, Path]:
    from pivotcore.specs.stored import RECORD_FILE, RunRecord

    for path in sorted(folder.glob(f"envelopes/*/{RECORD_FILE}"), reverse=True):
        if (RunRecord.read(path).summary or {}).get("controller") == controller:
            return {"envelope": path.parent}
    return {}


def _goal_order(assignments: list[str] | None) -> "Order":
    from pivotcore.specs.console import Order
    from pivotcore.specs.panda_cell import TypedGoal
    from pivotcore.specs.pipeline import parse_assignments

    if not assignments:
        return Order(action="record-goal")
    return Order(action="type-goal", goal=TypedGoal.parse(parse_assignments(assignments), "--goal").model_dump())


def _load_cell(name_or_path: str) -> "AnyCell":
    from pivotcore.specs.panda_cell import BUILT_IN_CELLS, parse_cell
    from pivotcore.specs.pipeline import read_task_file

    if name_or_path in BUILT_IN_CELLS:
        return BUILT_IN_CELLS[name_or_path]
    if not Path(name_or_path).exists():
        raise InputError(f"--cell: {name_or_path} is neither {' nor '.join(BUILT_IN_CELLS)} nor a file")
    return parse_cell(read_task_file(Path(name_or_path)))


def _setup(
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


def _check_is_new(path: Path, option: str) -> None:
    with refusing_os_errors(f"{option}: {path}"):
        path.open("x").close()
        path.unlink()
