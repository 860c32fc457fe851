"""What a step of a pivoting trial adds to its recording."""

from dataclasses import asdict
from typing import Any

from pivotcore.trials.interfaces import CONTACTS, POSE, PROPERTIES
from pivotcore.trials.live_plant import Step
from pivotcore.trials.trial_log import NUMBERS, TrialLog, png_of, record_of

STEP_PROPERTIES = {
    "offset_m": record_of("yz"),
    "estimates": record_of((*POSE, *CONTACTS, *PROPERTIES)),
    "told": record_of(("pose", "properties", "contacts"), NUMBERS),
    "truth": record_of(POSE),
}


def write_step(log: TrialLog, step: Step) -> None:
    if step.observation and step.observation.sight:
        log.write_image("/student/mask", "png", png_of(step.observation.sight.masks[0]), step.time_s)
    log.write_step(step, "pivotlab.Step", STEP_PROPERTIES, _values(step))


def _values(step: Step) -> dict[str, Any]:
    told, command = step.observation and step.observation.privileged, step.command
    return {
        "phase": "control" if command else "back-off",
        "offset_m": dict(zip("yz", step.offset_m.tolist(), strict=True)),
        "finished": bool(command and command.stop[0]),
        "estimates": {name: float(values[0]) for name, values in command.estimates.items()} if command else {},
        "told": {name: values[0].tolist() for name, values in asdict(told).items()} if told else {},
        "truth": {} if step.true_pose is None else dict(zip(POSE, step.true_pose.tolist(), strict=True)),
    }
