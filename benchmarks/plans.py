"""Core-seconds per verified plan, beside plain Pyomo, and the time of the feasibility check and of an MPC step.

Run as `python -m benchmarks.plans`. Times are CPU time, child processes included, so other load matters little.
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo

from pivotcore.planning.mpc import MpcController
from pivotcore.planning.planner import build_stages, solve
from pivotcore.planning.plans import Plan
from pivotcore.planning.problem import Problem
from pivotcore.planning.solvers import HIGHS_OPTIONS, IPOPT_OPTIONS, Builder, NonlinearProgram, Program, Solution
from pivotcore.planning.symbolic import Layout, Values
from pivotcore.runtime import random_stream
from pivotcore.simulation.episodes import fast_episodes
from pivotcore.specs.configs.demos import HORIZON_STEPS
from pivotcore.specs.task import Task
from pivotcore.specs.world import draw_world
from pivotcore.stages.demos import BATCH_DRAWS, draw_properties, plan_batch
from pivotcore.trials.interfaces import Command, Observation


class PlainProgram:
    """A model that goes to its solver through Pyomo's own interface, with the same solver options as ours."""

    def __init__(self, build: Builder, solver: str, options: dict[str, Any]) -> None:
        self._model, self._options, self._solver = build(), options, pyo.SolverFactory(solver)

    def solve(self, parameters: Values, start: Solution | None = None) -> Solution | None:
        given, variables = Layout(self._model, pyo.Param), Layout(self._model, pyo.Var)
        for entry, value in zip(given.entries, given.join(parameters).tolist(), strict=True):
            entry.set_value(value)
        for entry, value in zip(variables.entries, variables.join(start.values if start else {}).tolist(), strict=True):
            entry.set_value(value, skip_validation=True)
        results = self._solver.solve(self._model, options=self._options, load_solutions=False)
        if len(results.solution) == 0 or results.solver.termination_condition == pyo.TerminationCondition.infeasible:
            return None
        self._model.solutions.load_from(results)
        return Solution(variables.split(np.array([entry.value for entry in variables.entries])))


class TimedMpc(MpcController):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.steps_s: list[float] = []

    def act(self, observation: Observation) -> Command:
        started_s = time.process_time()
        command = super().act(observation)
        self.steps_s.append(time.process_time() - started_s)
        return command


def cpu_s() -> float:
    return sum(os.times()[:4])


def ours_s(steps: int, problems: list[Problem]) -> tuple[float, int]:
    """As a `demos` run does it on one core, with the building of the models and every failed draw."""
    started_s = cpu_s()
    batches = (problems[first : first + BATCH_DRAWS] for first in range(0, len(problems), BATCH_DRAWS))
    plans = sum(isinstance(result, Plan) for batch in batches for result in plan_batch(steps, "dynamic", batch))
    return (cpu_s() - started_s) / plans, plans


def plain_s(steps: int, problems: list[Problem], nonlinear: Callable[[Builder], Program]) -> tuple[float, int]:
    started_s = cpu_s()
    plans = 0
    for problem in problems:
        stages = build_stages(steps, "dynamic", nonlinear, lambda build: PlainProgram(build, "highs", HIGHS_OPTIONS))
        plans += solve(stages, problem) is not None
    return (cpu_s() - started_s) / plans, plans


def check_s(task: Task) -> tuple[float, float]:
    """CPU and wall time of the whole command, imports included."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "task.toml")
        path.write_text(f'name = "{task.name}"\nskill = "{task.skill}"\n', encoding="utf-8")
        program = "import typer; from pivotlab.commands.check import check; typer.run(check)"
        started_cpu_s, started_s = cpu_s(), time.perf_counter()
        subprocess.run([sys.executable, "-c", program, path], check=True, capture_output=True)
        return cpu_s() - started_cpu_s, time.perf_counter() - started_s


def mpc_figures(task: Task, episodes: int) -> str:
    controller, rng = TimedMpc(task), random_stream(0, "benchmark")
    traces = [fast_episodes(task, [draw_world(task, rng)], controller, rng)[0] for _ in range(episodes)]
    median_ms, p99_ms, longest_ms = 1000 * np.percentile(controller.steps_s, [50, 99, 100])
    return (
        f"median {median_ms:.1f} ms, p99 {p99_ms:.1f} ms, longest {longest_ms:.0f} ms; "
        f"{controller.missed_solves} of {controller.solves} solves failed; "
        f"clean success {sum(trace.outcome.clean_success for trace in traces)} of {episodes} on the fast plant"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--plain-draws", type=int, default=20)
    parser.add_argument("--mpc-episodes", type=int, default=30)
    arguments = parser.parse_args()
    logging.getLogger("pyomo").setLevel(logging.ERROR)  # it warns of every MILP that stops at its first solution

    # No wheel ships the Ipopt executable that Pyomo's own interface calls.
    has_ipopt = pyo.SolverFactory("ipopt").available(exception_flag=False)
    print("Plain Pyomo reaches Ipopt", "as an executable" if has_ipopt else "through a new translation for each draw")

    def nonlinear(build: Builder) -> Program:
        return PlainProgram(build, "ipopt", IPOPT_OPTIONS) if has_ipopt else NonlinearProgram(build)

    for skill, steps in HORIZON_STEPS.items():
        task = Task.parse({"name": "Benchmark", "skill": skill})
        problems = [Problem.of(task, row) for row in draw_properties(task, 0, arguments.draws)]
        plain_problems = problems[: arguments.plain_draws]
        (ours, plans), (plain, plain_plans) = ours_s(steps, problems), plain_s(steps, plain_problems, nonlinear)
        print(f"{skill}, {steps} steps")
        print(f"  ours         {ours:.3f} core-seconds a plan ({plans} plans from {len(problems)} draws)")
        print(f"  plain Pyomo  {plain:.3f} ({plain_plans} from {len(plain_problems)}): {plain / ours:.0f} times ours")
        print("  check        {:.2f} s of CPU, {:.2f} s by the clock".format(*check_s(task)))
        print(f"  MPC step     {mpc_figures(task, arguments.mpc_episodes)}", flush=True)


if __name__ == "__main__":
    main()
