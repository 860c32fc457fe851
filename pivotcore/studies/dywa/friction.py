"""Table IV: the student with and without adaptation, on four tables from slippery to grippy."""

import numpy as np

from pivotcore.specs.base import ends
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.studies.displays import outcome_charts, outcome_table
from pivotcore.studies.dywa import students
from pivotcore.studies.findings import Analysis, Cell, Claim, Section
from pivotcore.studies.results import Condition, Result, Results
from pivotcore.studies.study import Study
from pivotcore.studies.verdicts import all_of, beats, succeeds

WITH, WITHOUT = "with adaptation", "without adaptation"
STUDENTS = {WITHOUT: students.STUDENTS[students.WORLD_MODEL], WITH: students.STUDENTS[students.WHOLE]}
TABLE_IV = {
    WITHOUT: ("3 / 5 in 65 s", "3 / 5 in 81 s", "4 / 5 in 96 s", "3 / 5 in 124 s"),
    WITH: ("4 / 5 in 45 s", "4 / 5 in 50 s", "4 / 5 in 49 s", "4 / 5 in 51 s"),
}
SMALLEST_RATIO = 2  # of the grippiest table to the most slippery, where the task's own range is narrower


def conditions(task: RearrangeTask) -> list[Condition]:
    lowest, highest = ends(task.friction.table)
    frictions = np.linspace(min(lowest, highest / SMALLEST_RATIO), highest, 4).round(4).tolist()
    return [
        Condition(
            labels={"friction": f"{friction:g}", "student": name},
            overrides=overrides,
            world={"friction.table": friction},
            paper=TABLE_IV[name][number],
        )
        for number, friction in enumerate(frictions)
        for name, overrides in STUDENTS.items()
    ]


def _median_time(result: Result) -> Cell:
    return Cell(f"{np.median(result.figures('median_episode_s')):.1f} s")


def analyse(results: Results) -> Analysis:
    frictions = results.levels("friction")
    grippiest = (results.one(friction=frictions[-1], student=name) for name in (WITH, WITHOUT))
    claims = [
        Claim(
            "Table IV", "With adaptation it succeeds on every table", all_of(map(succeeds, results.where(student=WITH)))
        ),
        Claim("Table IV", "On the grippiest table, adaptation succeeds more often", beats(*grippiest)),
    ]
    table = outcome_table(results, "The paper, real robot", {"Median episode": _median_time})
    charts = outcome_charts(results, "student", "Table friction", {own: float(own) for own in frictions}, "friction")
    text = "The paper gives only the order of its four surfaces. Ours span the task's range."
    return Analysis(claims, [Section("By friction", text, table, charts)])


STUDY = Study(
    name="dywa-friction",
    question="Does adaptation cope with a table whose friction is unknown?",
    source="Table IV",
    method=(
        "Two students of one teacher meet the same worlds on four tables. The paper's figures are five trials of one "
        f"toy on a real robot, and ours are simulated. {students.DIFFERENCES}"
    ),
    budget=students.BUDGET,
    seeds=1,
    conditions=conditions,
    analyse=analyse,
    skills=("rearrange",),
    default_task=students.TASK,
)
