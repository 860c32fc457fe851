"""Table II: the student with and without its world model, its adaptation module and FiLM."""

from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.studies.displays import outcome_table
from pivotcore.studies.dywa import students
from pivotcore.studies.findings import Analysis, Claim, Section
from pivotcore.studies.results import Condition, Results
from pivotcore.studies.study import Study
from pivotcore.studies.verdicts import all_of, beats, succeeds

SEEN, UNSEEN = "seen", "unseen"
TABLE_II = {
    students.PLAIN: (59.9, 57.5),
    students.WORLD_MODEL: (61.6, 59.4),
    students.ADAPTATION: (65.6, 57.9),
    students.NO_WORLD_MODEL: (70.0, 63.7),
    students.NO_FILM: (73.3, 59.4),
    students.WHOLE: (82.2, 75.0),
}


def conditions(task: RearrangeTask) -> list[Condition]:
    unseen = {f"object.{key}": value for key, value in task.object.unseen().model_dump(mode="json").items()}
    return [
        Condition(
            labels={"student": name, "objects": objects},
            overrides=students.STUDENTS[name],
            world=world,
            paper=f"{paper}%",
        )
        for name, figures in TABLE_II.items()
        for objects, world, paper in zip((SEEN, UNSEEN), ({}, unseen), figures, strict=True)
    ]


def analyse(results: Results) -> Analysis:
    def claim(words: str, first: str, second: str, objects: tuple[str, ...] = (SEEN, UNSEEN)) -> Claim:
        pairs = ([results.one(student=name, objects=own) for name in (first, second)] for own in objects)
        return Claim("Table II", words, all_of(beats(*pair) for pair in pairs))

    claims = [
        Claim(
            "Table II", "DyWA succeeds on unseen objects", succeeds(results.one(student=students.WHOLE, objects=UNSEEN))
        ),
        claim("DyWA beats plain DAgger", students.WHOLE, students.PLAIN),
        claim("The world model matters to DyWA", students.WHOLE, students.NO_WORLD_MODEL),
        claim("FiLM matters to DyWA", students.WHOLE, students.NO_FILM),
        claim("On seen objects, the two modules together beat DAgger", students.NO_FILM, students.PLAIN, (SEEN,)),
    ]
    text = "Unseen objects are generated shapes of another family. The paper's goals are 6-D."
    return Analysis(claims, [Section("By student", text, outcome_table(results, "The paper, simulated"))])


STUDY = Study(
    name="dywa-ablation",
    question="Which of DyWA's modules matter?",
    source="Table II",
    method=f"Six students of one teacher see one view, and meet the same worlds. {students.DIFFERENCES}",
    budget=students.BUDGET,
    seeds=1,
    conditions=conditions,
    analyse=analyse,
    skills=("rearrange",),
    default_task=students.TASK,
)
