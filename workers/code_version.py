"""Which code a run is about to use."""

import subprocess
from importlib.metadata import version
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent


def code_version() -> str:
    """The release and, in a clone, the commit, with `-dirty` if files were changed since."""
    if not (CHECKOUT / ".git").exists():
        return version("pivotlab")
    command = ["git", "--no-optional-locks", "describe", "--always", "--dirty"]
    commit = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=False).stdout
    return f"{version('pivotlab')} {commit}".strip()[:100]
