"""`pivotlab study`: one of the paper's experiments, with no server."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from pivotcore.specs.errors import InputError


def study(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME",
            help="rewards, progress-terms, mass-error, size-error, estimator, dywa-ablation or dywa-friction",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the runs, report.html and results.csv go")],
    task_file: Annotated[
        Path | None, typer.Option("--task", metavar="TASK.toml", help="By default, the paper's box or generated shapes")
    ] = None,
    preset: Annotated[str, typer.Option(metavar="NAME", help="default, smoke or paper")] = "default",
    seed: Annotated[int, typer.Option(metavar="N", help="The first seed")] = 0,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="How many; by default the study's own")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the task or a run's config")
    ] = None,
) -> None:
    """Run a study and write its report. The same command again resumes."""
    from pivotcore.specs.pipeline import parse_changes, read_task_file
    from pivotcore.stages.study_folder import FolderRun, StudyFolder
    from pivotcore.studies.catalogue import study_named
    from pivotcore.studies.report import REPORT_FILE
    from pivotcore.studies.study import StudySettings
    from pivotlab.terminal import Bar, progress_bars
    from webapp.studies.documents import write_documents

    chosen, overrides = study_named(name), parse_changes(assignments)
    settings = StudySettings.parse({"preset": preset, "seed": seed, "seeds": seeds, "overrides": overrides})
    task_values = read_task_file(task_file) if task_file else chosen.default_task.model_dump(mode="json")
    folder = StudyFolder(chosen, task_values, settings, out)
    folder.prepare()
    write_documents(folder.report(), out)
    logging.getLogger("pivotcore").setLevel(logging.INFO)
    with progress_bars() as bars:

        def bar_for(run: FolderRun) -> Bar:
            for shown in bars.task_ids:
                bars.remove_task(shown)
            bars.console.print(f"Run {folder.runs.index(run) + 1} of {len(folder.runs)}: {run.folder.name}")
            return Bar(bars, run.kind)

        for run in folder.run(bar_for):
            if run.kind == "evaluation":
                write_documents(folder.report(), out)

    write_documents(report := folder.report(), out)
    for claim in report.analysis.claims:
        print(f"{claim.finding.verdict:<23} {claim.words} ({claim.source})")
    print(f"Every result is simulated. See {out / REPORT_FILE}")
    if folder.refusals:
        missing = len(report.results) - report.finished_count
        raise InputError(f"{folder.refusals[0]}; so {missing} of {len(report.results)} conditions did not finish")
