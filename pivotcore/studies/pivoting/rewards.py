"""Figures 2 and 9: learning with each of the three rewards."""

import itertools

from pivotcore.specs.task import Task
from pivotcore.studies.displays import commonest_failure, learning_charts, outcome_table
from pivotcore.studies.findings import Analysis, Cell, Claim, Finding, Section
from pivotcore.studies.pivoting.teachers import BUDGET, DEFAULT, PRINTED, TEACHERS
from pivotcore.studies.results import Condition, Result, Results
from pivotcore.studies.study import Study
from pivotcore.studies.verdicts import all_of, fails_unlike, learns, learns_faster

WALL, FREE, RANDOMISED, FIXED = "wall", "no wall", "randomised", "fixed"
SKILLS = {WALL: "pivot-wall", FREE: "pivot-free"}
BASELINES = ("vanilla", "kinematics")
# The paper prints no number for these curves, so this is what its text says of them.
PAPER = {
    (WALL, RANDOMISED): {"dynamics": "fastest"},
    (FREE, RANDOMISED): {"dynamics": "learns"} | dict.fromkeys(BASELINES, "does not learn"),
    (WALL, FIXED): {"dynamics": "learns, fastest"} | dict.fromkeys(BASELINES, "learns"),
    (FREE, FIXED): dict.fromkeys(BASELINES, "does not learn"),
}


def conditions(task: Task) -> list[Condition]:
    return [
        Condition(
            labels={"skill": skill, "world": world, "reward": reward},
            overrides=teacher | {"skill": SKILLS[skill], "randomise": world == RANDOMISED},
            one_seed=world == FIXED or reward == PRINTED,
            paper=paper.get("dynamics" if reward == PRINTED else reward, ""),
        )
        for ((skill, world), paper), (reward, teacher) in itertools.product(PAPER.items(), TEACHERS.items())
        if world == RANDOMISED or reward != PRINTED
    ]


def claims(results: Results) -> list[Claim]:
    def of(skill: str, world: str, reward: str = "dynamics") -> Result:
        return results.one(skill=skill, world=world, reward=reward)

    def fastest(skill: str, world: str) -> Finding:
        return all_of(learns_faster(of(skill, world), of(skill, world, other)) for other in BASELINES)

    def baselines_fail(world: str) -> Finding:
        return all_of(fails_unlike(of(FREE, world, reward), of(FREE, world)) for reward in BASELINES)

    def imitation_helps(skill: str) -> Finding:
        default = of(skill, RANDOMISED, DEFAULT)
        return all_of(learns_faster(default, of(skill, RANDOMISED, other)) for other in ("vanilla", "dynamics"))

    all_learn = all_of(learns(of(WALL, FIXED, reward)) for reward in (*BASELINES, "dynamics"))
    printed_learns = all_of(map(learns, results.where(reward=PRINTED)))
    return [
        Claim("Figure 2", "With a wall, the dynamics reward learns fastest", fastest(WALL, RANDOMISED)),
        Claim("Figure 2", "Without a wall, the dynamics reward learns fastest", fastest(FREE, RANDOMISED)),
        Claim("Figure 2", "Without a wall, the dynamics reward learns the skill", learns(of(FREE, RANDOMISED))),
        Claim("Figure 2", "Without a wall, neither vanilla nor kinematics learns", baselines_fail(RANDOMISED)),
        Claim("Figure 9", "With a wall and no randomisation, all three learn", all_learn),
        Claim("Figure 9", "With a wall and no randomisation, dynamics is fastest", fastest(WALL, FIXED)),
        Claim("Appendix D.2", "With neither wall nor randomisation, both baselines fail", baselines_fail(FIXED)),
        Claim("Equations 2 and 4", "The reward as printed learns both skills", printed_learns),
        Claim("Ours", "With a wall, imitating the plans speeds learning", imitation_helps(WALL)),
        Claim("Ours", "Without a wall, imitating the plans speeds learning", imitation_helps(FREE)),
    ]


def _steps_to_90(result: Result) -> Cell:
    steps = result.figures("steps_to_90", "teacher")
    return Cell(", ".join("never" if each is None else f"{each / 1000:.0f}" for each in steps))


def analyse(results: Results) -> Analysis:
    sections = []
    columns = {"Thousand steps to 90% clean, by seed": _steps_to_90, "Commonest failure": commonest_failure}
    for skill, world in PAPER:
        own, title = results.where(skill=skill, world=world), f"{skill}, {world} world".capitalize()
        table = outcome_table(own, "The paper's text", columns)
        sections.append(Section(title, "", table, learning_charts(own, "reward", title)))
    return Analysis(claims(results), sections)


STUDY = Study(
    name="rewards",
    question="Do planned forces in the reward speed up learning?",
    source="Figures 2 and 9",
    method=(
        "Teachers learn both skills with each reward, in randomised worlds and in one fixed world. The rewards have "
        "our corrected form and no imitation; further rows add imitation, as our default does, or use the equations "
        "as printed. The paper also simulates this, but trains for 300,000 steps with a wall and 1,500,000 without. "
        "A line is the mean over seeds, and its band runs from the lowest to the highest."
    ),
    budget=BUDGET | {"evaluation.plant": "fast"},
    seeds=3,
    conditions=conditions,
    analyse=analyse,
)
