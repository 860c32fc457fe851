"""Table 2: MPC and the teacher when they are told the wrong length, beside a student that is told nothing."""

from pivotcore.specs.base import middle
from pivotcore.specs.task import Task
from pivotcore.studies.displays import outcome_charts, outcome_table
from pivotcore.studies.findings import Analysis, Claim, Section
from pivotcore.studies.results import Condition, Result, Results
from pivotcore.studies.study import Study
from pivotcore.studies.verdicts import all_of, beats, controlled, fails_unlike, succeeds

CONTROLLERS = ("MPC", "teacher", "student")
LONGER, EXACT, SHORTER, SHORTEST = "5 mm longer", "as told", "5 mm shorter", "10 mm shorter"
ERRORS_MM = {LONGER: 5, EXACT: 0, SHORTER: -5, SHORTEST: -10}  # the true length less the told one
TABLE_2 = {
    LONGER: {"MPC": "5 / 5", "teacher": "5 / 5"},
    SHORTER: {"MPC": "0 / 5", "teacher": "5 / 5"},
    SHORTEST: {"MPC": "0 / 5", "teacher": "0 / 5"},
}


def conditions(task: Task) -> list[Condition]:
    true_m = round(middle(task.object.length_m), 6)
    return [
        Condition(
            labels={"box": box, "controller": controller},
            overrides={
                "evaluation.controller": controller.lower(),
                "evaluation.assume": {} if controller == "student" else {"object.length_m": told_m},
            },
            world={"object.length_m": true_m},
            paper=TABLE_2.get(box, {}).get(controller, ""),
        )
        for box, error_mm in ERRORS_MM.items()
        for told_m in [round(true_m - error_mm / 1000, 6)]
        for controller in CONTROLLERS
    ]


def analyse(results: Results) -> Analysis:
    def of(box: str, controller: str) -> Result:
        return results.one(box=box, controller=controller)

    def told(box: str) -> list[Result]:
        return [of(box, "MPC"), of(box, "teacher")]

    teacher, mpc, mpc_as_told = of(SHORTER, "teacher"), of(SHORTER, "MPC"), of(EXACT, "MPC")
    claims = [
        Claim("Table 2", "At +5 mm, MPC and the teacher both succeed", all_of(map(succeeds, told(LONGER)))),
        Claim("Table 2", "At -5 mm, MPC fails", fails_unlike(mpc, mpc_as_told)),
        Claim("Table 2", "At -5 mm, the teacher succeeds", succeeds(teacher)),
        Claim("Table 2", "At -5 mm, the teacher beats MPC", controlled(beats(teacher, mpc), mpc_as_told)),
        Claim("Table 2", "At -10 mm, both fail", all_of(map(fails_unlike, told(SHORTEST), told(EXACT)))),
        Claim("Ours", "The student succeeds without being told a size", succeeds(of(EXACT, "student"))),
    ]
    true_mm = results[0].condition.world["object.length_m"] * 1000
    text = (
        f"The box is {true_mm:g} mm long, and the paper's is 160 mm. Only what is told changes. "
        "The student is told nothing, so its rows are the same episodes."
    )
    charts = outcome_charts(results, "controller", "True length less told length (mm)", ERRORS_MM, "box")
    table = outcome_table(results, "The paper, real robot")
    return Analysis(claims, [Section("By error in length", text, table, charts)])


STUDY = Study(
    name="size-error",
    question="Which controller copes with being told the wrong length?",
    source="Table 2",
    method=(
        "MPC, our default teacher and its student pivot a box of one length in the same worlds. MPC and the teacher "
        "are told another length, and get the same noisy pose and true contacts. The paper's figures are five trials "
        "on a real robot, and ours are simulated."
    ),
    budget={"evaluation.episodes": 30},
    seeds=1,
    conditions=conditions,
    analyse=analyse,
)
