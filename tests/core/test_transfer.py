"""Episodes of the fast plant stand in for trials here, so that the truth is known exactly."""

from dataclasses import replace

import numpy as np
import pytest
from mcap.writer import Writer

from pivotcore.learning.policy import Policy, TeacherController
from pivotcore.runtime import random_stream
from pivotcore.simulation.episodes import fast_episodes
from pivotcore.specs.cell import simulated_cell
from pivotcore.specs.configs.transfer import TransferConfig
from pivotcore.specs.configs.trial import TrialConfig
from pivotcore.specs.errors import InputError
from pivotcore.specs.job import Job
from pivotcore.specs.task import Task
from pivotcore.specs.transfer import fitted_task
from pivotcore.specs.world import changed, draw_world
from pivotcore.stages import fit
from pivotcore.stages.execute import execute
from pivotcore.transfer import fitting
from pivotcore.transfer.gap import Simulation
from pivotcore.transfer.recorded import Recorded, read_recorded, signals_of

from .conftest import PressAndLift, Silent

TASK = Task(name="Box")
TRUTH = {"object.mass_kg": 0.35, "robot.stiffness_n_per_m": 1100.0, "robot.delay_s": 0.06}
TRUE_TASK = changed(TASK, TRUTH | {"randomise": False, "robot.max_offset_m": TASK.max_offset_m})


def recorded(controller, count):
    rng = random_stream(0, "test")
    world = replace(draw_world(TRUE_TASK, rng), apparent_masses_kg=(12, 12))
    traces = fast_episodes(TRUE_TASK, [replace(world, gap_m=0.01 * n) for n in range(count)], controller, rng)
    config = TrialConfig(controller="teacher", cell=simulated_cell("sim"))
    return [
        Recorded(
            str(number),
            config,
            TASK.skill,
            signals_of(trace.states),
            trace.observations.fingertip_m + trace.commands.offset_m,
            trace.states.pose[0, 0],
            angle_is_estimated=False,
            was_cut_short=False,
        )
        for number, trace in enumerate(traces)
    ]


def test_a_fit_finds_what_acted_and_admits_what_did_not(trained, tmp_path, monkeypatch):
    wanted = {*TRUTH, "friction.finger", "robot.apparent_mass_kg"}
    parameters = {key: each for key, each in fitting.parameters_of(TASK).items() if key in wanted}
    trials = recorded(PressAndLift(TRUE_TASK), 1) + recorded(TeacherController(Policy.load(trained / "teacher")), 1)
    monkeypatch.setattr(fitting, "FIRST_GUESSES", 32)
    monkeypatch.setattr(fitting, "STARTS", 1)
    monkeypatch.setattr(fit, "parameters_of", lambda task: parameters)
    monkeypatch.setattr(fit, "read_trials", lambda *_: trials)
    summary = execute("fit", Job(TASK, TransferConfig(), {"teacher": trained / "teacher"}, tmp_path, Silent()))
    ranges = {estimate["key"]: estimate["range"] for estimate in summary["estimates"]}
    for key, value in TRUTH.items():
        assert ranges[key][0] < value < ranges[key][1]
    assert ranges["friction.finger"] is None  # the finger never slipped
    assert summary["after"]["gap"] < summary["before"]["gap"]


def test_the_gap_is_small_only_for_the_right_world(trained, tmp_path):
    trials = recorded(TeacherController(Policy.load(trained / "teacher")), 3)
    job = Job(TASK, TransferConfig(episodes=5), {"teacher": trained / "teacher"}, tmp_path, Silent())
    right = changed(TRUE_TASK, {"robot.apparent_mass_kg": 12})
    wrong = changed(right, {"object.mass_kg": 0.05, "robot.delay_s": 0, "robot.stiffness_n_per_m": 1500})
    assert Simulation(job, right, trials).gap()["gap"] < 0.02
    assert Simulation(job, wrong, trials).gap()["gap"] > 0.1

    cut = [replace(trial, signals=trial.signals[:20], was_cut_short=True) for trial in trials]
    assert 0 <= Simulation(job, right, cut).gap()["gap"] < 0.02
    assert np.isfinite(Simulation(job, right, cut).band()).all()


def test_a_fitted_task_keeps_the_range_of_what_was_not_pinned_down():
    estimates = [{"key": "object.mass_kg", "range": [0.2, 0.3]}, {"key": "friction.finger", "range": None}]
    task = fitted_task(fitted_task(TASK, estimates), estimates)
    assert (task.name, task.object.mass_kg, task.friction) == ("Box, fitted", (0.2, 0.3), TASK.friction)


@pytest.mark.parametrize("content", [b"", b"name = 'Box'", b"\x89MCAP0\r\n" + bytes(100)])
def test_another_file_is_refused(tmp_path, content):
    (path := tmp_path / "trial.mcap").write_bytes(content)
    with pytest.raises(InputError, match="not a whole recording"):
        read_recorded("1", path)


def test_a_recording_of_rearranging_is_refused(tmp_path):
    with (path := tmp_path / "trial.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start()
        writer.add_metadata("pivotlab", {"format_version": "1", "task": '{"skill": "rearrange"}'})
        writer.add_message(writer.register_channel("/step", "json", 0), 0, b'{"phase": "control", "truth": [0]}', 0)
        writer.finish()
    with pytest.raises(InputError, match="is of rearrange, and only pivoting"):
        read_recorded("1", path)
