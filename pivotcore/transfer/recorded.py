"""Reading back what trials measured and commanded. What a simulated cell knew of its own physics stays unread."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from mcap.reader import make_reader

from pivotcore.specs.configs.transfer import FEWEST_TRIALS, MOST_TRIALS, TRIAL_INPUT
from pivotcore.specs.configs.trial import TrialConfig
from pivotcore.specs.errors import InputError
from pivotcore.specs.skills import PIVOTING_SKILLS
from pivotcore.specs.stored import check_format_version
from pivotcore.specs.world import World
from pivotcore.trials.interfaces import Floats, PlantState

# The columns of `signals`.
ANGLE, FORCE, TIP = slice(0, 1), slice(1, 3), slice(3, 5)
FEWEST_STEPS = 10
RESTING_STEPS = 3  # before the finger can have reached the box


def signals_of(state: PlantState) -> Floats:
    return np.concatenate([state.pose[..., 2:], state.force_n, state.fingertip_m], axis=-1)


@dataclass(frozen=True)
class Recorded:
    name: str
    config: TrialConfig
    skill: str
    signals: Floats  # a row per step; the angle is NaN where it was not seen
    rest_points_m: Floats  # of the fingertip's spring, while the controller was in charge
    box_y_m: float  # of its centre, at the start
    angle_is_estimated: bool  # by the student, for want of a tag
    was_cut_short: bool

    @property
    def series(self) -> tuple[str, str, str]:
        """What trials must share to be set beside one simulation."""
        return self.config.controller, self.config.cell.name, self.config.object

    def start_in(self, world: World) -> World:
        start_y_m, start_z_m = self.signals[0, TIP]
        gap_m = max(0.0, self.box_y_m - world.length_m / 2)
        return replace(world, gap_m=gap_m, start_y_m=start_y_m, start_z_m=start_z_m)


def read_trials(kind: str, inputs: Mapping[str, Path], skill: str) -> list[Recorded]:
    paths = {name.removeprefix(TRIAL_INPUT): path for name, path in inputs.items() if name.startswith(TRIAL_INPUT)}
    if not FEWEST_TRIALS[kind] <= len(paths) <= MOST_TRIALS:
        raise InputError(f"trials: a {kind} takes {FEWEST_TRIALS[kind]} to {MOST_TRIALS}, not {len(paths)}")
    trials = [read_recorded(name, path) for name, path in paths.items()]
    for trial in trials:
        if trial.skill != skill:
            raise InputError(f"Trial {trial.name} is of {trial.skill}, and the task is {skill}")
        if trial.series != trials[0].series:
            raise InputError(f"Trials {trials[0].name} and {trial.name} differ in controller, cell or object")
    return trials


def read_recorded(name: str, path: Path) -> Recorded:
    try:
        with path.open("rb") as file:
            reader = make_reader(file, validate_crcs=True)
            metadata = {record.name: record.metadata for record in reader.iter_metadata()}
            steps = [json.loads(message.data) for *_, message in reader.iter_messages(["/step"])]
        details = metadata["pivotlab"]
        check_format_version(json.loads(details["format_version"]), path)
        if (skill := json.loads(details["task"])["skill"]) not in PIVOTING_SKILLS:
            raise InputError(f"Trial {name} is of {skill}, and only pivoting trials can be set beside simulation")
        config = TrialConfig.model_validate_json(details["config"])
        was_cut_short = "result" not in metadata or json.loads(metadata["result"]["summary"])["stop"] is not None
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except Exception:  # a damaged file fails in the reader, the decompressor or the JSON, each in its own way
        raise InputError(f"{path}: not a whole recording of a trial; after a crash, try `pivotlab repair`") from None
    controlled = [step for step in steps if step["phase"] == "control"]
    source = "truth" if 2 * sum(bool(step["truth"]) for step in controlled) > len(controlled) else "estimates"
    first_y_m = [y_m for step in steps[:RESTING_STEPS] if (y_m := step[source].get("y_m")) is not None]
    if len(controlled) < FEWEST_STEPS or not first_y_m:
        raise InputError(f"Trial {name} lasted under a second, or did not see the box at its start; leave it out")
    signals = np.array(
        [
            [step[source].get("angle_rad"), *(step[key][axis] for key in ("force_n", "fingertip_m") for axis in "yz")]
            for step in steps
        ],
        dtype=float,
    )
    offsets_m = np.array([[step["offset_m"][axis] for axis in "yz"] for step in controlled], dtype=float)
    return Recorded(
        name=name,
        config=config,
        skill=skill,
        signals=signals,
        rest_points_m=signals[: len(controlled), TIP] + np.nan_to_num(offsets_m),
        box_y_m=float(np.median(first_y_m)),
        angle_is_estimated=source == "estimates",
        was_cut_short=was_cut_short,
    )
