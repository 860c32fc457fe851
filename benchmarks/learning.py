"""Time to a 90% teacher, beside Stable-Baselines3 and SBX. Run as `make bench-learning`, on a quiet machine."""

import argparse
import statistics
import tempfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks.peers import SB3, SBX, Race, race_to_90, stock_steps_per_s
from benchmarks.silent import Silent
from pivotcore.learning.course import pivoting_training
from pivotcore.learning.teacher_training import TeacherTraining
from pivotcore.planning.plans import PlanSet
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.job import Job
from pivotcore.specs.pipeline import build_pipeline
from pivotcore.specs.task import Task
from pivotcore.stages.folder import run_pipeline

# The peers take our settings with these changes: the fastest of six sets that SBX tried on seeds 100 to 102.
TUNED = {"warmup_steps": 4000, "updates_per_step": 0.125}
PAPER_STEPS = 300_000
STOCK_TIMED_STEPS = 300


class _Reached(Exception):
    pass


class _StopAt90(Silent):
    training: TeacherTraining

    def metrics(self, step: int, values: Mapping[str, float]) -> None:
        if self.training.progress.seconds_to_90 is not None:
            raise _Reached


def our_race(task: Task, config: TeacherConfig, plans: PlanSet) -> Race:
    with tempfile.TemporaryDirectory() as folder:
        reporter = _StopAt90()
        reporter.training = pivoting_training(Job(task, config, {}, Path(folder), reporter), plans)
        progress = reporter.training.progress
        try:
            reporter.training.train()
        except _Reached:
            return Race(progress.seconds_to_90 or 0, progress.steps_to_90 or 0, True)
        return Race(progress.seconds, progress.steps, False)


def report(name: str, races: list[Race], ours_s: float | None = None) -> float:
    median_s = statistics.median(race.seconds for race in races)
    each = ", ".join(f"{'' if race.reached else 'over '}{race.seconds:.1f} s at {race.steps:,}" for race in races)
    ratio = f", {median_s / ours_s:.1f} times ours" if ours_s else ""
    print(f"{name}: median {median_s:.1f} s{ratio} ({each})", flush=True)
    return median_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skill", default="pivot-wall")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    parser.add_argument("--most-seconds", type=float, default=30, help="for each run of a peer")
    arguments = parser.parse_args()
    values = {"name": "Benchmark", "skill": arguments.skill}
    pipeline, paper = build_pipeline(values), build_pipeline(values, "paper")
    with tempfile.TemporaryDirectory() as folder:
        run_pipeline(pipeline, Path(folder), "demos", lambda kind: Silent())
        task, plans = pipeline.task, PlanSet.load(Path(folder, "demos"))

    configs = [TeacherConfig(seed=seed) for seed in arguments.seeds]
    ours_s = report("Ours", [our_race(task, config, plans) for config in configs])
    unaided = [config.model_copy(update={"imitation_steps": 0, "steps": 60_000}) for config in configs]
    report("Ours without imitation", [our_race(task, config, plans) for config in unaided], ours_s)
    tuned = [config.model_copy(update=TUNED) for config in configs]
    for library in (SBX, SB3):
        races = [race_to_90(library, task, config, plans, arguments.most_seconds) for config in tuned]
        report(f"{library}, warmed up on the plans", races, ours_s)

    config = TeacherConfig.model_validate(paper.configs["teacher"])
    idle, learning = stock_steps_per_s(paper.task, config, plans, STOCK_TIMED_STEPS)
    stock_s = config.warmup_steps / idle + (PAPER_STEPS - config.warmup_steps) / learning
    print(
        f"robosuite and {SB3} at the paper's settings: {idle:.0f} steps/s in warm-up and {learning:.1f} after it; "
        f"projected to {PAPER_STEPS:,} steps, {stock_s / 3600:.1f} h, {stock_s / ours_s:,.0f} times ours"
    )


if __name__ == "__main__":
    main()
