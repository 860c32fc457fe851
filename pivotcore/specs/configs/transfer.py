"""Settings of a `gap` or `fit` run. Its trials and their policy are its inputs."""

from pydantic import Field, StrictInt

from pivotcore.specs.configs.base import RunConfig

TRIAL_INPUT = "trial "  # followed by a name; that input is a recording, not a folder
OVERLAY_FILE = "overlay.json"
MOST_TRIALS = 100
FEWEST_TRIALS = {"gap": 1, "fit": 4}


class TransferConfig(RunConfig):
    episodes: StrictInt = Field(15, ge=3, le=100, description="Simulated from the start of each trial")
