"""An `evaluation` run of the `rearrange` skill: closed-loop episodes on the simulated Panda."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import torch

from pivotcore.rearrange.depth_camera import DepthCameras
from pivotcore.rearrange.episodes import play
from pivotcore.rearrange.replays import Recorder
from pivotcore.rearrange.student import Student, StudentController
from pivotcore.rearrange.teacher import Teacher, TeacherController
from pivotcore.rearrange.worlds import numbered_world, shape_set
from pivotcore.runtime import core_count, random_stream
from pivotcore.specs.configs.rearrange import RearrangeEvaluationConfig, Track
from pivotcore.specs.episode import EpisodeHeader, Outcome, write_episodes
from pivotcore.specs.errors import InputError
from pivotcore.specs.job import Job
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.spatial_episode import SpatialEpisode
from pivotcore.trials.summary import summarise

EPISODES_AT_ONCE = 75
MOST_REPLAYS = 15  # of each series' clean episodes, and as many of its failures

Played = tuple[EpisodeHeader, Callable[[], SpatialEpisode]]


@dataclass(frozen=True)
class _Series:
    task: RearrangeTask
    policy: Teacher | Student
    track: Track | None
    episodes: int

    @property
    def controller(self) -> str:
        return "teacher" if isinstance(self.policy, Teacher) else "student"


def run(job: Job[RearrangeEvaluationConfig, RearrangeTask]) -> dict[str, Any]:
    torch.set_num_threads(1)  # the batches of episodes fill the cores
    all_series = _all_series(job)
    done, total = 0, sum(series.episodes for series in all_series.values())
    summaries, replays = {}, []
    for name, series in all_series.items():
        headers: list[EpisodeHeader] = []
        kept: Counter[bool] = Counter()
        for batch in _batches(series, job.config.seed):
            for header, replay in batch:
                headers.append(header)
                kept[clean := _outcome(header).clean_success] += 1
                replays += [replay()] if kept[clean] <= MOST_REPLAYS else []
            job.reporter.progress(done := done + len(batch), total)
            if name == "headline":
                job.reporter.metrics(len(headers), {"clean_success": kept[True] / len(headers)})
        summaries[name] = _summary(series, headers)
    write_episodes(job.folder, replays)
    return summaries.pop("headline") | summaries


def _all_series(job: Job[RearrangeEvaluationConfig, RearrangeTask]) -> dict[str, _Series]:
    config, task, teacher = job.config, job.task, Teacher.load(job.inputs["teacher"])
    if task.robot != teacher.task.robot:
        raise InputError("robot: a policy's commands are scaled to the robot that it was trained with")
    policy = teacher if config.controller == "teacher" else Student.load(job.inputs["student"])
    track = config.track or policy.config.track if isinstance(policy, Student) else None
    if isinstance(policy, Student):
        policy.config.require_usable(track)
    series = {"headline": _Series(task, policy, track, config.episodes)}
    if policy is not teacher:
        series["teacher"] = _Series(task, teacher, None, config.teacher_episodes)
    objects = task.object.model_copy(update={"family": policy.task.object.family}).unseen(config.unseen_episodes)
    series["unseen"] = _Series(task.model_copy(update={"object": objects}), policy, track, config.unseen_episodes)
    return {name: own for name, own in series.items() if own.episodes}


def _batches(series: _Series, seed: int) -> Iterator[list[Played]]:
    """A world depends only on its number, so every controller meets the same ones."""
    task, shapes = series.task, shape_set(series.task.object.source).shapes

    def played(numbers: range) -> list[Played]:
        worlds = [numbered_world(task, number, random_stream(seed, "evaluation world", number)) for number in numbers]
        rng, recorder = random_stream(seed, "evaluation noise", numbers[0]), Recorder()
        if isinstance(series.policy, Student):
            assert series.track is not None
            cameras = DepthCameras(task, worlds, series.track, rng)
            outcomes = play(task, worlds, StudentController(series.policy), rng, cameras, recorder)
        else:
            outcomes = play(task, worlds, TeacherController(series.policy), rng, watcher=recorder)
        batch: list[Played] = []
        for row, (world, outcome) in enumerate(zip(worlds, outcomes, strict=True)):
            values = asdict(world.body) | {"other_face": world.other_face}
            shape = shapes[values.pop("shape")]
            header = EpisodeHeader(controller=series.controller, world=values, object=shape.name, outcome=outcome)
            batch.append((header, partial(recorder.episode, row, header, world, shape)))
        return batch

    numbers = range(series.episodes)
    with ThreadPoolExecutor(core_count()) as threads:
        yield from threads.map(played, [numbers[at : at + EPISODES_AT_ONCE] for at in numbers[::EPISODES_AT_ONCE]])


def _summary(series: _Series, headers: Sequence[EpisodeHeader]) -> dict[str, Any]:
    def by(name_of: Callable[[EpisodeHeader], str]) -> dict[str, dict[str, float]]:
        groups = defaultdict(list)
        for header in headers:
            groups[name_of(header)].append(_outcome(header))
        figures = {name: summarise(groups[name]) for name in sorted(groups)}
        return {
            name: {key: own[key] for key in ("episodes", "success", "clean_success")} for name, own in figures.items()
        }

    generated = series.task.object.meshes is None  # there are too many to list, so they go by their kind
    return {
        "plant": "arm",
        "controller": series.controller,
        "track": series.track,
        **summarise([_outcome(header) for header in headers]),
        "by_goal": by(lambda header: "another face" if header.world["other_face"] else "the same face"),
        "by_object": by(lambda header: str(header.object).rsplit(" ", 1)[0] if generated else str(header.object)),
    }


def _outcome(header: EpisodeHeader) -> Outcome:
    assert header.outcome is not None
    return header.outcome
