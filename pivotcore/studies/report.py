"""A study's report, and its results as a sheet."""

from dataclasses import dataclass
from functools import cached_property

from pivotcore.studies.findings import Analysis
from pivotcore.studies.results import Result, Results, Rule
from pivotcore.studies.study import Study, StudySettings

REPORT_FILE, MARKDOWN_FILE, RESULTS_FILE = "report.html", "report.md", "results.csv"
FIGURES = (
    "plant",
    "teacher_steps",
    *(f"{rule}{part}" for rule in ("clean_success", "success") for part in ("", "_count", "_low", "_high")),
    "peak_force_p95_n",
)


@dataclass(frozen=True)
class Report:
    study: Study
    task_name: str
    settings: StudySettings
    results: Results

    @cached_property
    def analysis(self) -> Analysis:
        return self.study.analyse(self.results)

    @property
    def finished_count(self) -> int:
        return sum(result.is_finished for result in self.results)

    @property
    def budget(self) -> str:
        """What the finished runs really had."""
        if not (begun := self.results.begun):
            return ""
        steps = sorted({f"{round(result.figures('steps', 'teacher')[0], -2):,}" for result in begun})
        seeds = _counted({result.planned_seeds for result in self.results}, "seed")
        episodes = _counted({result.figures("episodes")[0] for result in begun}, "episode")
        return (
            f"Teachers train for {' or '.join(steps)} steps. A condition has {seeds}, "
            f"and a seed is judged on {episodes} of the {begun[0].figures('plant')[0]} plant."
        )

    def records(self) -> list[dict[str, object]]:
        """One per condition. Until a seed of it has finished, its figures are None."""
        return [
            {
                "condition": result.condition.name,
                **result.condition.labels,
                "paper": result.condition.paper.replace(" / ", " of "),  # or a spreadsheet reads a date
                "seeds": len(result.seeds),
                "planned_seeds": result.planned_seeds,
                "episodes": result.episodes,
                **dict(zip(FIGURES, _figures(result) if result.seeds else [None] * len(FIGURES), strict=True)),
            }
            for result in self.results
        ]

    def rows(self) -> list[list[object]]:
        """A header, then the records. None of it is the user's text."""
        records = self.records()
        return [list(records[0]), *(list(record.values()) for record in records)]


def _counted(counts: set[int], noun: str) -> str:
    return f"{' or '.join(map(str, sorted(counts)))} {noun}{'s' * (counts != {1})}"


def _figures(result: Result) -> list[object]:
    def share(rule: Rule) -> list[object]:
        value, low, high = (round(figure, 4) for figure in result.share(rule))
        return [value, sum(result.counts(rule)), *((low, high) if result.randomised else (None, None))]

    plant, steps = result.figures("plant")[0], result.figures("steps", "teacher")[0]
    return [plant, steps, *share("clean_success"), *share("success"), max(result.figures("peak_force_p95_n"))]
