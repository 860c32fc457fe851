"""`pivotlab --help` is quick because each command imports what it needs only when it runs."""

import subprocess
import sys

from typer.testing import CliRunner

from pivotcore.specs.panda_cell import TypedGoal
from pivotlab.cli import app

HELP = """
import atexit, sys
from pivotlab.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""


def test_help_imports_no_large_library():
    done = subprocess.run([sys.executable, "-c", HELP, "--help"], capture_output=True, text=True, check=True)
    imported = set(done.stderr.split())
    assert "typer" in imported
    assert not imported & {"django", "numpy", "pydantic", "rich", "torch"}


def test_the_help_of_a_trial_names_the_keys_of_a_goal():
    words = CliRunner().invoke(app, ["trial", "--help"]).output.split()
    assert ", ".join(TypedGoal.model_fields) in " ".join(words)
