"""The model-predictive baseline: CITO over a receding horizon, from privileged but noisy inputs."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pivotcore.geometry import limit_length
from pivotcore.planning.mpc_episode import MpcEpisode, Reading
from pivotcore.planning.planner import Solved, Stages, compiled_stages, solve
from pivotcore.planning.problem import Problem
from pivotcore.planning.solvers import Program, Solution
from pivotcore.planning.symbolic import Values
from pivotcore.specs.task import Task
from pivotcore.trials.interfaces import CONTACTS, Command, Observation

HORIZON_STEPS = 10


@dataclass(frozen=True)
class _Timed:
    """A program that gives up without starting once the step is late."""

    program: Program
    is_late: Callable[[], bool]

    def solve(self, parameters: Values, start: Solution | None = None) -> Solution | None:
        return None if self.is_late() else self.program.solve(parameters, start)


class MpcController:
    """Moves to the box, pushes it to the wall or lip, then plans the next part of the turn at every step.

    If a solve fails or ends after `deadline_s`, the finger follows the last plan as far as that reaches, and beyond
    it holds still. Without a deadline only iteration counts bound a solve, so that episodes repeat exactly.
    """

    def __init__(self, task: Task, deadline_s: float | None = None) -> None:
        self._task, self._deadline_s = task, math.inf if deadline_s is None else deadline_s
        self._due_s = math.inf
        stages = compiled_stages(HORIZON_STEPS, "dynamic")
        timed = (_Timed(program, self._is_late) for program in (stages.poses, stages.contacts, stages.finger))
        self._stages = Stages(stages.steps, stages.dynamic, *timed)
        self._episodes: list[MpcEpisode] = []
        self.solves = self.missed_solves = 0

    def reset(self, count: int) -> None:
        self._episodes = [MpcEpisode(self._task, self._solve) for _ in range(count)]

    def act(self, observation: Observation) -> Command:
        told = observation.privileged
        if told is None:
            raise ValueError("MPC needs privileged observations")
        offset_m = np.zeros((len(self._episodes), 2))
        for row, episode in enumerate(self._episodes):
            self._due_s = time.perf_counter() + self._deadline_s
            contacts = dict(zip(CONTACTS, told.contacts[row] > 0.5, strict=True))
            sensed = observation.fingertip_m[row], observation.force_n[row], told.pose[row]
            reading = Reading(*sensed, contacts["at_barrier"], contacts["standing"])
            offset_m[row] = episode.step(Problem.of(self._task, told.properties[row]), reading)
        stop = np.array([episode.has_finished for episode in self._episodes])
        return Command(limit_length(offset_m, self._task.max_offset_m), stop)

    def _is_late(self) -> bool:
        return time.perf_counter() > self._due_s

    def _solve(self, problem: Problem, near: Solved | None) -> Solved | None:
        solved = solve(self._stages, problem, near)
        missed = solved is None or self._is_late()
        self.solves += 1
        self.missed_solves += missed
        return None if missed else solved
