"""Figures 3, 8 and 10: what the student can estimate, and which of its inputs it needs."""

import numpy as np

from pivotcore.specs.statistics import Estimate
from pivotcore.specs.task import Task
from pivotcore.studies.displays import banded, outcome_table
from pivotcore.studies.findings import Analysis, Cell, Chart, Claim, Finding, Section, Series, Table, Verdict
from pivotcore.studies.pivoting.estimates import QUANTITIES, Errors, truth_and_estimate
from pivotcore.studies.results import Condition, Results
from pivotcore.studies.study import Study
from pivotcore.studies.verdicts import WAITING, above, all_of, beats, succeeds
from pivotcore.trials.interfaces import POSE

FULL, BLIND, NUMB, ZEROS = "student", "without vision", "without force", "zero-filled history"
STUDENTS: dict[str, dict[str, object]] = {
    FULL: {},
    BLIND: {"student.vision": False},
    NUMB: {"student.force": False},
    ZEROS: {"student.history_start": "zeros"},
}
FRICTIONS = ("table_friction", "wall_friction", "finger_friction")
ACCURATE = 0.5**0.5  # of the error of guessing: the estimate explains half of the variance
MUCH_WORSE = 1.25
FEWEST_EPISODES = 10  # to resample


def conditions(task: Task) -> list[Condition]:
    students = {name: changes | {"evaluation.controller": "student"} for name, changes in STUDENTS.items()}
    controllers = students | {"teacher": {"evaluation.controller": "teacher"}}
    return [Condition(labels={"controller": name}, overrides=overrides) for name, overrides in controllers.items()]


def _cannot_judge(key: str, *students: Errors) -> Finding | None:
    if not all(errors.result.is_finished for errors in students):
        return WAITING
    if min(len(errors.episodes) for errors in students) < FEWEST_EPISODES:
        return Finding(Verdict.OPEN, (f"Fewer than {FEWEST_EPISODES} episodes",))
    if not students[0].varies(key):
        return Finding(Verdict.OPEN, (f"{QUANTITIES[key].name} does not vary in this task",))
    return None


def is_accurate(errors: Errors, key: str) -> Finding:
    if finding := _cannot_judge(key, errors):
        return finding
    value, low, high = (error / errors.guessing[key] for error in errors.rms(key))
    words = f"{QUANTITIES[key].name}: {value:.2f} ({low:.2f} to {high:.2f}) times the error of guessing"
    return Finding(above(Estimate(-value, -high, -low), -ACCURATE, -ACCURATE), (words,))


def is_much_worse(changed: Errors, full: Errors, key: str) -> Finding:
    if finding := _cannot_judge(key, full, changed):
        return finding
    ratio = changed.times(full, key)
    words = "{}, {}: {:.2f} ({:.2f} to {:.2f}) times the student's error"
    evidence = words.format(QUANTITIES[key].name, changed.result.condition.name, *ratio)
    return Finding(above(ratio, MUCH_WORSE, MUCH_WORSE), (evidence,))


def claims(students: dict[str, Errors]) -> list[Claim]:
    full = students[FULL]

    def accurate(*keys: str) -> Finding:
        return all_of(is_accurate(full, key) for key in keys)

    def worse(name: str, key: str) -> Finding:
        return is_much_worse(students[name], full, key)

    return [
        Claim("Figure 3", "The student estimates the box's pose", accurate(*POSE)),
        Claim("Figure 10", "The student estimates the box's size in the plane", accurate("length_m", "height_m")),
        Claim("Figure 10", "The student estimates the mass", accurate("mass_kg")),
        Claim("Figures 3 and 10", "The student estimates the frictions", accurate(*FRICTIONS)),
        Claim("Section 3.3", "Vision improves the estimate of size", worse(BLIND, "length_m")),
        Claim("Section 3.3", "Repeating the first observation is critical to accuracy", worse(ZEROS, "angle_rad")),
        Claim("Section 5", "The policy succeeds on the student's estimates", succeeds(full.result)),
        Claim("Ours", "Force improves the estimate of mass", worse(NUMB, "mass_kg")),
        Claim("Ours", "The student succeeds more often with vision", beats(full.result, students[BLIND].result)),
    ]


def error_table(students: dict[str, Errors]) -> Table:
    def cell(errors: Errors, key: str) -> Cell:
        if not errors.episodes:
            return Cell("")
        value, low, high = errors.rms(key)
        return Cell(f"{value:.3g}", f"{low:.3g} to {high:.3g}" if len(errors.episodes) >= FEWEST_EPISODES else "")

    guessing = {key: f"{round(error, 6):.3g}" for key, error in students[FULL].guessing.items()}
    rows = [
        [Cell(quantity.title), Cell(guessing.get(key, "")), *(cell(errors, key) for errors in students.values())]
        for key, quantity in QUANTITIES.items()
    ]
    return Table(["Quantity", "Guessing the mean", *map(str.capitalize, students)], rows)


def episode_charts(full: Errors) -> list[Chart]:
    charts = []
    for episode in full.episodes[:1]:
        for key, quantity in QUANTITIES.items():
            truth, estimate = (values.tolist() for values in truth_and_estimate(episode, key))
            time_s = episode.time_s[: len(truth)]
            series = [Series("estimate", 0, time_s, estimate), Series("truth", 1, time_s, truth)]
            shown = [*truth, *estimate, *(truth_and_estimate(other, key)[0][0] for other in full.episodes)]
            charts.append(Chart(quantity.name, "Time (s)", quantity.title, series, (min(shown), max(shown))))
    return charts


def loss_chart(students: dict[str, Errors]) -> Chart:
    series = []
    for style, (name, errors) in enumerate(students.items()):
        if losses := [run.curve("validation_loss")[1] for run in errors.result.runs("student")]:
            series.append(banded(name, style, [(np.arange(1.0, len(loss) + 1), loss) for loss in losses]))
    return Chart("Validation loss", "Epochs", "Squared error (share of variance)", series)


def analyse(results: Results) -> Analysis:
    students = {name: Errors(results.one(controller=name)) for name in STUDENTS}
    errors = (
        "Root mean square errors while each student drives, with 95% intervals over the episodes kept for replay. "
        "The paper's text gives no figure for its errors."
    )
    episode = "The student's first. Each axis also spans the boxes of the other episodes."
    losses = "Each round adds episodes that the student drove, to training and to validation, so the loss can jump."
    sections = [
        Section("In closed loop", "The teacher is told what the students must estimate.", outcome_table(results)),
        Section("Errors of the estimates", errors, error_table(students)),
        Section("One episode (Figures 3 and 10)", episode, charts=episode_charts(students[FULL])),
        Section("Training (Figure 8)", losses, charts=[loss_chart(students)]),
    ]
    return Analysis(claims(students), sections)


STUDY = Study(
    name="estimator",
    question="What can the student estimate, and from what?",
    source="Figures 3, 8 and 10",
    method=(
        "Four students learn from one teacher: our default, and one each whose estimator has no masks, no wrist "
        "force, or a history that starts as zeros. Each is trained as it is judged. Without force, the estimator "
        "still knows its commands and the fingertip's motion, and the policy still reads the force. The paper's "
        "plots are also simulated."
    ),
    budget={},
    seeds=1,
    conditions=conditions,
    analyse=analyse,
)
