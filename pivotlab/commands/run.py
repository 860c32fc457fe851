"""`pivotlab run`: the whole pipeline, with no server."""

import logging
from pathlib import Path
from typing import Annotated

import typer


def run(
    task_file: Annotated[Path, typer.Argument(metavar="TASK.toml", help="The task file")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the runs and report.json go")],
    until: Annotated[str, typer.Option(metavar="KIND", help="demos, teacher, student or evaluation")] = "evaluation",
    preset: Annotated[str, typer.Option(metavar="NAME", help="default, smoke or paper")] = "default",
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Of every run")] = 0,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the task or a run's config")
    ] = None,
) -> None:
    """Plan if the skill has plans, train a teacher and a student, and judge them. The same command again resumes."""
    from pivotcore.specs.pipeline import build_pipeline, parse_changes, read_task_file
    from pivotcore.stages.folder import run_pipeline
    from pivotlab.terminal import Bar, describe_evaluation, progress_bars

    pipeline = build_pipeline(read_task_file(task_file), preset, seed, parse_changes(assignments), until)
    logging.getLogger("pivotcore").setLevel(logging.INFO)
    with progress_bars() as bars:
        summaries = run_pipeline(pipeline, out, until, lambda kind: Bar(bars, kind))

    if demos := summaries.get("demos"):
        print(f"plans: {demos['feasible']} of {demos['requested']} draws")
        for reason, count in demos["reasons"].items():
            print(f"  no plan        {count}: {reason}")
    if "evaluation" in summaries:
        print(describe_evaluation(summaries["evaluation"]))
    print(f"{sum(summary['seconds'] for summary in summaries.values()):.0f} s in all; see {out / 'report.json'}")
