"""Table 8: the linear and the quadratic term of the progress reward."""

import numpy as np

from pivotcore.specs.episode import read_episode_index
from pivotcore.specs.task import Task
from pivotcore.studies.displays import learning_charts, outcome_table
from pivotcore.studies.findings import Analysis, Cell, Claim, Section
from pivotcore.studies.pivoting.teachers import BUDGET, DEFAULT, PRINTED, TEACHERS
from pivotcore.studies.results import Condition, Result, Results
from pivotcore.studies.study import Study
from pivotcore.studies.verdicts import all_of, beats, fails_unlike, learns

FIXED, RANDOMISED = "fixed", "randomised"
LINEAR, QUADRATIC, BOTH, CONTROL = "linear", "quadratic", "linear and quadratic", "our default reward"
TERMS = {
    LINEAR: TEACHERS[PRINTED] | {"teacher.linear_progress": True, "teacher.quadratic_progress": False},
    QUADRATIC: TEACHERS[PRINTED] | {"teacher.linear_progress": False, "teacher.quadratic_progress": True},
    BOTH: TEACHERS[PRINTED],
    CONTROL: TEACHERS[DEFAULT],
}
TABLE_8 = {
    FIXED: {LINEAR: "88.1 ± 0.21", QUADRATIC: "0.0 ± 0.10", BOTH: "88.9 ± 0.20"},
    RANDOMISED: {LINEAR: "70.1 ± 0.59", QUADRATIC: "0.0 ± 0.71", BOTH: "88.2 ± 0.44"},
}


def conditions(task: Task) -> list[Condition]:
    return [
        Condition(
            labels={"world": world, "terms": terms},
            overrides=teacher | {"randomise": world == RANDOMISED},
            one_seed=world == FIXED,
            paper=paper.get(terms, ""),
        )
        for world, paper in TABLE_8.items()
        for terms, teacher in TERMS.items()
    ]


def _final_angle(result: Result) -> Cell:
    headers = (header for run in result.runs() for header in read_episode_index(run.folder))
    angles_deg = np.array([header.outcome.final_angle_deg for header in headers if header.outcome])
    if not len(angles_deg):
        return Cell("")
    spread = f" ± {angles_deg.std():.2f}" if len(angles_deg) > 1 else ""
    note = f"of the {len(angles_deg)} episodes kept for replay" if len(angles_deg) < result.episodes else ""
    return Cell(f"{angles_deg.mean():z.1f}{spread}", note)


def analyse(results: Results) -> Analysis:
    def of(world: str, terms: str) -> Result:
        return results.one(world=world, terms=terms)

    both_learn = all_of(learns(of(world, BOTH)) for world in TABLE_8)
    quadratic_fails = all_of(fails_unlike(of(world, QUADRATIC), of(world, BOTH)) for world in TABLE_8)
    both_are_better = beats(of(RANDOMISED, BOTH), of(RANDOMISED, LINEAR))
    claims = [
        Claim("Table 8", "Without randomisation, the linear term alone is enough", learns(of(FIXED, LINEAR))),
        Claim("Table 8", "Both terms together learn, with and without randomisation", both_learn),
        Claim("Table 8", "The quadratic term alone fails where both together learn", quadratic_fails),
        Claim("Table 8", "With randomisation, both terms beat the linear one alone", both_are_better),
        Claim("Ours", "Our default reward learns on this budget", all_of(map(learns, results.where(terms=CONTROL)))),
    ]
    table = outcome_table(results, "The paper's final angle (°)", {"Our final angle (°)": _final_angle})
    charts = [
        chart
        for world in TABLE_8
        for chart in learning_charts(results.where(world=world), "terms", f"{world.capitalize()} world")
    ]
    angles = (
        "Angles are the mean and standard deviation over episodes. The paper ends an episode at its first success; "
        "ours ends a second after the finger has backed off, or at the time limit."
    )
    curves = "A line is the mean over seeds, and its band runs from the lowest to the highest."
    return Analysis(claims, [Section("Final angle", angles, table), Section("Learning", curves, charts=charts)])


STUDY = Study(
    name="progress-terms",
    question="Does the progress reward need its quadratic term?",
    source="Table 8",
    method=(
        "Teachers learn with the dynamics reward as printed, at the paper's discount and without imitation, with one "
        "term of the progress reward or both. Our default teacher is the control. The paper also simulates this, "
        "but trains for at least 300,000 steps."
    ),
    budget=BUDGET | {"evaluation.plant": "fast"},
    seeds=3,
    conditions=conditions,
    analyse=analyse,
)
