"""A trained student on the `sim` cell, with masks from its depth images. benchmarks/console.py counts successes."""

import json
import shutil
import subprocess

import numpy as np
import tomli_w

from tests.hardware.parts import cell_values, read_recording
from tests.hardware.test_terminal import PIVOTLAB


def test_a_student_lifts_the_box_and_knows_its_angle(trained, tmp_path):
    (cell := tmp_path / "cell.toml").write_text(tomli_w.dumps(cell_values({"robot.driver": "sim"})))
    options = ["--cell", cell, "--record", tmp_path / "trial.mcap", "--set", "limits.steps=150", "--json"]
    summary = json.loads(subprocess.check_output([*PIVOTLAB, "trial", trained, *options]))
    steps = [json.loads(message.data) for _, message in read_recording(tmp_path / "trial.mcap")[0]["/step"]]
    assert (summary["controller"], summary["stop"], summary["steps"]) == ("student", None, len(steps))
    assert not any(step["told"] for step in steps)
    angles_rad = np.array(
        [(step["truth"]["angle_rad"], step["estimates"]["angle_rad"]) for step in steps if step["estimates"]]
    )
    assert angles_rad[:, 0].max() > 0.3
    assert np.abs(np.diff(angles_rad)).mean() < 0.1

    folder = shutil.copytree(trained, tmp_path / "result")
    gap = json.loads(subprocess.check_output([*PIVOTLAB, "gap", folder, tmp_path / "trial.mcap", "--json"]))
    assert (gap["controller"], gap["angle_is_estimated"], gap["simulated_episodes"]) == ("student", False, 15)
    (curve,) = json.loads(next(folder.glob("gaps/*/overlay.json")).read_text())["trials"].values()
    assert np.allclose([row[0] for row in curve], [step["truth"]["angle_rad"] for step in steps], atol=1e-5)
