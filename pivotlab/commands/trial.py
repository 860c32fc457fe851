"""`pivotlab trial`, and `repair` for its recording."""

import json
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pivotcore.specs.errors import InputError
from pivotlab.commands.cell import cell_setup, check_is_new
from pivotlab.commands.options import AsJson, CellOption, ControllerOption, ResultFolder

if TYPE_CHECKING:
    from pivotcore.specs.console import Order


def trial(
    folder: ResultFolder,
    cell: CellOption,
    record: Annotated[Path, typer.Option(metavar="FILE.mcap", help="Must not exist yet")],
    controller: ControllerOption = "student",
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
    as_json: AsJson = False,
) -> None:
    """Run one real-time trial. A simulated cell needs nobody; a real one is armed at this terminal."""
    from pivotcore.specs.console import Setup
    from pivotcore.specs.pipeline import parse_changes, with_overrides
    from pivotcore.specs.skills import parse_task
    from pivotcore.stages.folder import check_has_controller, check_meshes_exist, read_result

    trained_on, inputs = read_result(folder)
    task = parse_task(with_overrides(trained_on.model_dump(mode="json"), parse_changes(changes)))
    inputs |= _newest_envelope(folder, controller)
    setup = cell_setup(cell, {"controller": controller, "seed": seed, "object": name}, task, trained_on, inputs)
    check_has_controller(folder, inputs, controller)
    if isinstance(setup, Setup) and goal:
        raise InputError("--goal: a pivoted box's goal is fixed")
    order = None if isinstance(setup, Setup) else _goal_order(goal)
    if setup.config.cell.robot.is_simulated:
        check_meshes_exist(task)
    check_is_new(record, "--record")

    from pivotcore.trials.checklist import require
    from pivotcore.trials.opening import fitness_of, open_cell
    from pivotlab.operator import attend_trial

    require(fitness_of(setup), "start")
    with closing(open_cell(setup)) as operating:
        summary = attend_trial(operating, record, order)
    words = (
        f"{summary['outcome']}: {summary['cause'] or 'clean'}. Judged by the {summary['judged_by']}. "
        f"Peak force {summary['peak_force_n']:.1f} N, on the {summary['nature']} cell {summary['cell']}. "
        + (f"Final error by ICP: {summary['icp']}. " if "icp" in summary else "")
        + (f"Recorded in {record}" if summary["is_recorded"] else f"{record} could not be written whole")
    )
    print(json.dumps(summary, indent=2) if as_json else words)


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
