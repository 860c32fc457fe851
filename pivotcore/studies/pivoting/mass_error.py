"""Table 1: teachers that are told the wrong mass."""

from pivotcore.specs.base import ends, middle
from pivotcore.specs.task import Task
from pivotcore.studies.displays import outcome_charts, outcome_table
from pivotcore.studies.findings import Analysis, Claim, Finding, Section, Verdict
from pivotcore.studies.pivoting.teachers import BUDGET, DEFAULT, TEACHERS
from pivotcore.studies.results import Condition, Results
from pivotcore.studies.study import Study
from pivotcore.studies.verdicts import all_of, beats, controlled, learns, succeeds

TRUE_KG = 0.11
REWARDS = ("kinematics", "dynamics", DEFAULT)
TABLE_1 = {0.05: ("2 / 5", "5 / 5", ""), TRUE_KG: ("5 / 5", "5 / 5", ""), 0.3: ("0 / 5", "5 / 5", "")}  # by told mass


def conditions(task: Task) -> list[Condition]:
    """If the task's boxes never weigh 110 g, the box has their middle mass, and is told wrong by the same ratios."""
    lightest_kg, heaviest_kg = ends(task.object.mass_kg)
    true_kg = TRUE_KG if lightest_kg <= TRUE_KG <= heaviest_kg else middle(task.object.mass_kg)
    return [
        Condition(
            labels={"told": f"{round(told_kg * 1000, 1):g} g", "reward": reward},
            overrides=TEACHERS[reward] | {"evaluation.assume": {"object.mass_kg": told_kg}},
            world={"object.mass_kg": true_kg},
            paper=paper,
        )
        for paper_kg, row in TABLE_1.items()
        for told_kg in [round(paper_kg * true_kg / TRUE_KG, 6)]
        for reward, paper in zip(REWARDS, row, strict=True)
    ]


def _copes(told: Results) -> Finding:
    """A teacher that fails when it is told the truth says nothing of wrong masses."""
    if succeeds(told[1]).verdict == Verdict.REFUTED:
        return learns(told[1])
    return all_of(map(succeeds, told))


def analyse(results: Results) -> Analysis:
    kinematics, dynamics, default = (results.where(reward=reward) for reward in REWARDS)
    light, true, heavy = results.levels("told")
    both_succeed = all_of([learns(kinematics[1]), learns(dynamics[1])])

    def dynamics_copes_better(told: int) -> Finding:
        """A kinematics teacher that never learned would lose whatever it was told."""
        return controlled(beats(dynamics[told], kinematics[told]), kinematics[1])

    claims = [
        Claim("Table 1", f"Told the true {true}, both teachers succeed", both_succeed),
        Claim("Table 1", "The dynamics teacher succeeds whatever it is told", _copes(dynamics)),
        Claim("Table 1", f"Told {light}, dynamics beats kinematics", dynamics_copes_better(0)),
        Claim("Table 1", f"Told {heavy}, dynamics beats kinematics", dynamics_copes_better(2)),
        Claim("Ours", "Our default teacher succeeds whatever it is told", _copes(default)),
    ]
    places = {told: float(told.removesuffix(" g")) for told in (light, true, heavy)}
    text = f"The box weighs {true}. The paper's weighs 110 g, and its teachers are told 50, 110 and 300 g."
    charts = outcome_charts(results, "reward", "Mass that the teacher is told (g)", places, "told")
    return Analysis(claims, [Section("By told mass", text, outcome_table(results, "The paper, real robot"), charts)])


STUDY = Study(
    name="mass-error",
    question="Which teacher copes with being told the wrong mass?",
    source="Table 1",
    method=(
        "Teachers with the kinematics and the dynamics reward, both without imitation, and our default teacher pivot "
        "a box of one mass while they are told another. The paper's figures are five trials on a real robot, and "
        "ours are simulated. By default our teachers are also told wrong masses in training; the paper's Table 5 "
        "lists no such noise."
    ),
    budget=BUDGET | {"evaluation.episodes": 20},
    seeds=3,
    conditions=conditions,
    analyse=analyse,
)
