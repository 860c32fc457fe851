"""A step of a rearranging trial, and what it adds to the recording."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from foxglove import messages

from pivotcore.rearrange.cell.guard import JointStatus
from pivotcore.rearrange.interfaces import Command
from pivotcore.rearrange.poses import to_coordinates
from pivotcore.trials.interfaces import Floats
from pivotcore.trials.trial_log import NUMBERS, BaseStep, TrialLog

STEP_PROPERTIES = dict.fromkeys(
    ("joints_rad", "joint_speeds_rad_per_s", "residual", "stiffness_nm_per_rad", "damping_factor", "motion", "truth"),
    NUMBERS,
)


@dataclass(frozen=True)
class Step(BaseStep):
    status: JointStatus
    cloud_m: Floats  # what the student was given; empty while the hand withdraws ...
    command: Command | None  # ... and this is then None
    motion: Floats | None  # of the object since the start, as a student that tracks it last believed
    true_pose: Floats | None


def write_step(log: TrialLog, step: Step) -> None:
    values: dict[str, Any] = {
        "phase": "control" if step.command else "back-off",
        "finished": bool(step.command and step.command.stop[0]),
        "joints_rad": step.status.joints_rad.tolist(),
        "joint_speeds_rad_per_s": step.status.speeds_rad_per_s.tolist(),
        "motion": [] if step.motion is None else to_coordinates(step.motion).tolist(),
        "truth": [] if step.true_pose is None else to_coordinates(step.true_pose).tolist(),
    }
    if step.command:
        write_cloud(log, "/student/cloud", step.cloud_m, step.time_s)
        values |= {
            name: getattr(step.command, name)[0].tolist()
            for name in ("residual", "stiffness_nm_per_rad", "damping_factor")
        }
    log.write_step(step, "pivotlab.RearrangeStep", STEP_PROPERTIES, values)


def write_cloud(log: TrialLog, topic: str, points_m: Floats, time_s: float) -> None:
    single = messages.PackedElementFieldNumericType.Float32
    cloud = messages.PointCloud(
        timestamp=log.stamp(time_s),
        frame_id="base",
        pose=messages.Pose(orientation=messages.Quaternion(w=1)),
        point_stride=12,
        fields=[
            messages.PackedElementField(name=name, offset=4 * axis, type=single) for axis, name in enumerate("xyz")
        ],
        data=points_m.astype(np.dtype("<f4")).tobytes(),
    )
    log.write_foxglove(topic, cloud, time_s)
