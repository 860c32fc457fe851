"""`pivotlab check`: can this task be pivoted at all?"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pivotlab.commands.options import AsJson

if TYPE_CHECKING:
    from pivotcore.planning.feasibility import Feasibility


def check(
    task_file: Annotated[Path, typer.Argument(metavar="TASK.toml", help="The task to check")],
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a dotted key of the task")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Tell in seconds what share of a task's range can be pivoted, with what force, and what blocks the rest."""
    from pivotcore.specs.pipeline import build_pipeline, parse_assignments, read_task_file
    from pivotcore.specs.skills import pivoting_only

    pipeline = build_pipeline(read_task_file(task_file), overrides=parse_assignments(assignments or []), until="demos")
    task = pivoting_only(pipeline.task, "the feasibility check")

    from pivotcore.planning.feasibility import check_feasibility

    result = check_feasibility(task, pipeline.configs["demos"].seed)
    print(result.model_dump_json() if as_json else _in_words(task.name, result))


def _in_words(name: str, result: "Feasibility") -> str:
    low, high = result.interval
    lines = [
        f"{name}: {result.share:.0%} of the range can be pivoted "
        f"({result.feasible} of {result.draws} draws; 95% interval {low:.0%} to {high:.0%})."
    ]
    if force := result.force:
        lines.append(
            f"Peak finger force: median {force.median_n:.1f} N, 95th percentile {force.p95_n:.1f} N, "
            f"largest {force.largest_n:.1f} N. The limit is {result.force_limit_n:g} N."
        )
    lines += [f"In about {blocker.share:.0%} of the range, {blocker.words}." for blocker in result.blockers]
    return "\n".join(lines)
