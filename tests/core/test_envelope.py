import json
import shutil
import subprocess

import pytest
import tomli_w

from pivotcore.specs.configs.envelope import EnvelopeConfig
from pivotcore.specs.envelope import axes_of, cell_task, why_outside
from pivotcore.specs.episode import read_episode_index
from pivotcore.specs.errors import InputError
from pivotcore.specs.task import Task
from pivotcore.specs.world import changed
from tests.hardware.parts import cell_values
from tests.hardware.test_terminal import PIVOTLAB

TASK = Task(name="Box")


def test_a_map_of_length_and_height_also_shows_boxes_that_training_left_out():
    task = changed(
        TASK, {"object.length_m": [0.08, 0.22], "object.height_m": [0.025, 0.075], "object.max_height_ratio": 0.6}
    )
    lengths_m, heights_m = axes_of(task, EnvelopeConfig(x="object.length_m", y="object.height_m"))
    assert heights_m[-1] > 0.6 * lengths_m[0]


def test_default_values_pass_the_training_range_as_far_as_the_start_allows():
    masses_kg, lengths_m = axes_of(TASK, EnvelopeConfig(y="object.length_m"))
    assert masses_kg[0] < 0.04 < 0.4 < masses_kg[-1]
    assert lengths_m[0] < 0.152 < 0.168 < lengths_m[-1] <= 0.18


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"x": "object.colour"}, "x: 'object.colour' is not one of"),
        ({"x": "friction.finger"}, "same parameter"),
        ({"x": "robot.delay_s", "plant": "arm"}, "only the fast plant"),
        ({"x_values": [0.1, -1]}, "object.mass_kg"),
        ({"x": "object.length_m", "x_values": [0.3]}, "inside the box"),
        ({"x": "camera.roll_deg"}, "give its values"),
    ],
)
def test_a_bad_map_is_refused(values, named):
    with pytest.raises(InputError, match=named):
        axes_of(TASK, EnvelopeConfig.parse(values))


def test_a_stiffer_arm_does_not_shorten_the_controllers_commands():
    assert cell_task(TASK, {"robot.stiffness_n_per_m": 3000}).max_offset_m == TASK.max_offset_m


@pytest.mark.parametrize(
    ("mass_kg", "words"), [(0.1, None), (0.2, None), (0.25, "Only 5 of 10"), ([0.1, 0.3], "Only 5"), (0.31, "beyond")]
)
def test_a_task_is_as_good_as_the_worst_cell_around_it(mass_kg, words):
    counts = {0.1: 10, 0.2: 8, 0.3: 5}
    cells = [{"x": x, "y": 1, "episodes": 10, "clean_count": n, "clean_success": n / 10} for x, n in counts.items()]
    summary = {"x": "object.mass_kg", "y": "friction.finger", "x_values": [*counts], "y_values": [1], "cells": cells}
    why = why_outside(summary, changed(TASK, {"object.mass_kg": mass_kg, "friction.finger": 1}))
    assert words in why if words else why is None


def test_the_map_finds_a_limit_and_a_trial_beyond_it_is_warned_but_runs(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "result")
    axes = ["--x", "object.mass_kg=0.1,0.2", "--y", "friction.finger=0.05,1.2"]
    options = ["--controller", "teacher", "--episodes", "6", "--json"]
    summary = json.loads(subprocess.check_output([*PIVOTLAB, "envelope", folder, *axes, *options]))
    slippery, _, grippy, _ = summary["cells"]
    assert slippery["clean_count"] < 3 < grippy["clean_count"]
    first, last = slippery["replays"]
    shown = read_episode_index(next(folder.glob("envelopes/*")))[first : last + 1]
    assert {(each.world["mass_kg"], each.world["finger_friction"]) for each in shown} == {(0.1, 0.05)}
    assert shown[0].outcome.cause == next(iter(slippery["causes"]))

    (cell := tmp_path / "cell.toml").write_text(tomli_w.dumps(cell_values({"robot.driver": "sim"})))
    trial = ["trial", folder, "--cell", cell, "--controller", "teacher", "--record", tmp_path / "trial.mcap"]
    ended = subprocess.run([*PIVOTLAB, *trial, "--set", "limits.steps=10"], capture_output=True, text=True, check=True)
    assert "!!  Inside its envelope: object.mass_kg is (0.04, 0.4), beyond" in ended.stderr
