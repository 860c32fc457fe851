"""`pivotlab envelope`, `gap` and `fit`: where a policy works, and how far the simulator is from its trials."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from pivotcore.specs.errors import InputError
from pivotlab.commands.evaluate import run_beside
from pivotlab.commands.options import AsJson, ControllerOption, ResultFolder

Recordings = Annotated[list[Path], typer.Argument(metavar="FILE.mcap...", help="Trials of DIR's policy on one box")]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="What you know of the box, as object.length_m=0.16"),
]
Axis = Annotated[str, typer.Option(metavar="KEY[=VALUES]", help="As object.mass_kg, or object.mass_kg=0.1,0.2,0.4")]


def envelope(
    folder: ResultFolder,
    x: Axis = "object.mass_kg",
    y: Axis = "friction.finger",
    controller: ControllerOption = "student",
    plant: Annotated[str, typer.Option(metavar="fast|arm")] = "fast",
    episodes: Annotated[int, typer.Option(metavar="N", help="In each cell")] = 20,
    seed: Annotated[int, typer.Option(metavar="N")] = 1,
    as_json: AsJson = False,
) -> None:
    """Map clean success over two parameters. The result goes to DIR/envelopes, where `trial` finds it."""
    from pivotcore.specs.configs.envelope import EnvelopeConfig
    from pivotcore.specs.envelope import axes_of
    from pivotcore.specs.pipeline import parse_value
    from pivotcore.specs.skills import pivoting_only
    from pivotcore.stages.folder import check_has_controller, read_result
    from pivotlab.terminal import print_envelope

    values: dict[str, Any] = {"controller": controller, "plant": plant, "episodes": episodes, "seed": seed}
    for axis, text in {"x": x, "y": y}.items():
        key, _, numbers = text.partition("=")
        values |= {axis: key.strip(), f"{axis}_values": parse_value(f"[{numbers.strip(' []')}]")}
    config, (task, inputs) = EnvelopeConfig.parse(values), read_result(folder)
    axes_of(pivoting_only(task, "an envelope"), config)
    check_has_controller(folder, inputs, controller)
    summary, _ = run_beside(folder, "envelope", task, config, inputs)
    print(json.dumps(summary, indent=2)) if as_json else print_envelope(summary)


def gap(folder: ResultFolder, recordings: Recordings, changes: Changes = None, as_json: AsJson = False) -> None:
    """Measure how far simulated episodes are from recorded trials. The curves go to DIR/gaps."""
    from pivotlab.terminal import describe_gap

    summary = _run_on_trials("gap", folder, recordings, changes)
    print(json.dumps(summary, indent=2) if as_json else f"Gap: {describe_gap(summary)}")


def fit(folder: ResultFolder, recordings: Recordings, changes: Changes = None, as_json: AsJson = False) -> None:
    """Estimate friction, mass, stiffness and delay from recorded trials, and write a task centred on them."""
    from pivotlab.terminal import describe_fit

    summary = _run_on_trials("fit", folder, recordings, changes)
    print(json.dumps(summary, indent=2) if as_json else describe_fit(summary))


def _run_on_trials(kind: str, folder: Path, recordings: list[Path], changes: list[str] | None) -> dict[str, Any]:
    from pivotcore.specs.configs.transfer import TRIAL_INPUT, TransferConfig
    from pivotcore.specs.pipeline import parse_assignments
    from pivotcore.specs.skills import pivoting_only
    from pivotcore.specs.transfer import fitted_task
    from pivotcore.specs.world import changed
    from pivotcore.stages.folder import read_result
    from pivotcore.transfer.recorded import read_trials
    from webapp.catalog.task_files import as_toml

    if len({path.resolve() for path in recordings}) < len(recordings):
        raise InputError("A recording is given twice")
    trained_on, inputs = read_result(folder)
    task = changed(pivoting_only(trained_on, f"`{kind}`"), parse_assignments(changes or []))
    inputs |= {f"{TRIAL_INPUT}{path}": path for path in recordings}
    read_trials(kind, inputs, task.skill)
    summary, own_folder = run_beside(folder, kind, task, TransferConfig(), inputs)
    if kind == "fit":
        path = own_folder / "task.toml"
        path.write_text(as_toml(fitted_task(task, summary["estimates"]).model_dump(mode="json")), encoding="utf-8")
        summary["task_file"] = str(path)
    return summary
