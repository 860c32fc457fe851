"""Checks of a teacher during its training: whole episodes on the fast plant, judged by clean success."""

from typing import Any

from pivotcore.learning.policy import Policy, TeacherController
from pivotcore.runtime import random_stream
from pivotcore.simulation.episodes import fast_episodes
from pivotcore.specs.world import draw_world, widened
from pivotcore.trials.summary import summarise


def check_policy(policy: Policy, episodes: int, seed: int, steps: int) -> dict[str, Any]:
    """Each check draws new worlds, from a stream that no evaluation uses."""
    rng = random_stream(seed, "teacher check", steps)
    worlds = [draw_world(widened(policy.task), rng, trained_on=policy.task) for _ in range(episodes)]
    return summarise([trace.outcome for trace in fast_episodes(policy.task, worlds, TeacherController(policy), rng)])
