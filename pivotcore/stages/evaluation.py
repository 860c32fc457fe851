"""An `evaluation` run: closed-loop episodes in simulation, judged by clean success."""

from typing import Any

from pivotcore.simulation.series import run_series
from pivotcore.specs.configs.evaluation import EvaluationConfig
from pivotcore.specs.episode import Episode, Outcome, write_episodes
from pivotcore.specs.job import Job
from pivotcore.specs.kinds import trained_kind
from pivotcore.specs.skills import pivoting_only
from pivotcore.specs.stored import RunRecord
from pivotcore.specs.world import check_fits
from pivotcore.trials.summary import summarise

MOST_REPLAYS = 50  # of each controller's clean episodes, and as many of its failures


def run(job: Job[EvaluationConfig]) -> dict[str, Any]:
    config = job.config
    trained_on = pivoting_only(RunRecord.of(job.inputs[trained_kind(job.inputs)]).task, "this evaluation")
    check_fits(job.task, trained_on)
    configs = [config]
    if config.controller == "student" and config.teacher_episodes:
        configs.append(config.model_copy(update={"controller": "teacher", "episodes": config.teacher_episodes}))

    outcomes: dict[str, list[Outcome]] = {own.controller: [] for own in configs}
    replays: dict[tuple[str, bool], list[Episode]] = {}
    for _, episodes in run_series([(job.task, own) for own in configs], trained_on, job.inputs):
        for episode in episodes:
            name, outcome = episode.header.controller, episode.outcome
            outcomes[name].append(outcome)
            if len(kept := replays.setdefault((name, outcome.clean_success), [])) < MOST_REPLAYS:
                kept.append(episode)
        job.reporter.progress(sum(map(len, outcomes.values())), sum(own.episodes for own in configs))
        if name == config.controller:
            clean_success = sum(outcome.clean_success for outcome in outcomes[name]) / len(outcomes[name])
            job.reporter.metrics(len(outcomes[name]), {"clean_success": clean_success})

    write_episodes(job.folder, (episode for kept in replays.values() for episode in kept))
    summaries = {name: {"plant": config.plant, "controller": name, **summarise(own)} for name, own in outcomes.items()}
    return summaries.pop(config.controller) | summaries
