"""`pivotlab evaluate`: judge a result again."""

import json
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pivotcore.specs.errors import refusing_os_errors
from pivotlab.commands.options import AsJson, ControllerOption, ResultFolder

if TYPE_CHECKING:
    from pivotcore.specs.configs.base import RunConfig
    from pivotcore.specs.skills import AnyTask

FURTHER_EPISODES = ("teacher_episodes", "unseen_episodes")  # none, unless `--set` asks for them


def evaluate(
    folder: ResultFolder,
    controller: ControllerOption = "student",
    plant: Annotated[str, typer.Option(metavar="arm|fast")] = "arm",
    episodes: Annotated[int | None, typer.Option(metavar="N", help="By default 50, or 300 for rearrange")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the worlds; no seed repeats those of training")] = 1,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change the world, or the evaluation's config"),
    ] = None,
    assumptions: Annotated[
        list[str] | None, typer.Option("--assume", metavar="KEY=VALUE", help="Change what a teacher or MPC is told")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run simulated episodes of a trained controller. Their replays go to DIR/evaluations."""
    from pivotcore.specs.kinds import kind_named
    from pivotcore.specs.pipeline import parse_assignments, parse_changes, with_overrides
    from pivotcore.specs.skills import parse_task, pivoting_only
    from pivotcore.specs.world import check_fits
    from pivotcore.stages.folder import check_has_controller, check_meshes_exist, read_result
    from pivotlab.terminal import describe_evaluation

    overrides = parse_changes(changes)
    trained_on, inputs = read_result(folder)
    model = kind_named("evaluation", trained_on.skill).config
    options: dict[str, Any] = {"controller": controller, "plant": plant, "seed": seed}
    options |= {key: 0 for key in FURTHER_EPISODES if key in model.model_fields}
    if episodes is not None:
        options["episodes"] = episodes
    if controller == "mpc":
        pivoting_only(trained_on, "MPC")
    if assumptions:
        pivoting_only(trained_on, "--assume")
        options["assume"] = parse_assignments(assumptions)
    values = with_overrides(trained_on.model_dump(mode="json") | {"evaluation": options}, overrides)
    config, task = model.parse(values.pop("evaluation")), parse_task(values)
    check_fits(task, trained_on)
    check_meshes_exist(task)
    check_has_controller(folder, inputs, config.model_dump()["controller"])

    summary, _ = run_beside(folder, "evaluation", task, config, inputs)
    print(json.dumps(summary, indent=2) if as_json else describe_evaluation(summary))


def run_beside(
    folder: Path, kind: str, task: "AnyTask", config: "RunConfig", inputs: Mapping[str, Path]
) -> tuple[dict[str, Any], Path]:
    """Do a run in a new folder among the others of its kind, and return its summary and that folder."""
    from pivotcore.specs.job import Job
    from pivotcore.stages.execute import execute
    from pivotlab.terminal import Bar, progress_bars

    with refusing_os_errors(folder):
        (parent := folder / f"{kind}s").mkdir(exist_ok=True)
        own_folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=parent))
    with progress_bars() as bars:
        return execute(kind, Job(task, config, inputs, own_folder, Bar(bars, kind))), own_folder
