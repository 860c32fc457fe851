"""Policies that a released version trained still act. The archive is its smoke pipeline, and never changes."""

import json
import tarfile
from pathlib import Path

from tests.rearrange.test_pipeline import pivotlab


def test_a_teacher_and_a_student_with_no_guide_are_judged_again(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "stored/rearrange-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    for controller in ("teacher", "student"):
        judged = json.loads(
            pivotlab("evaluate", tmp_path / "result", "--controller", controller, "--episodes=2", "--json")
        )
        assert (judged["controller"], judged["episodes"]) == (controller, 2)
