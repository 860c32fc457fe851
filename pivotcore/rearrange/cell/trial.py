"""One real-time attempt on an armed Panda cell."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pivotcore.rearrange.cell.cloud import points_of
from pivotcore.rearrange.cell.goal import Aim, errand_words, final_error
from pivotcore.rearrange.cell.replay import Track, to_episode
from pivotcore.rearrange.cell.rig import PandaRig
from pivotcore.rearrange.cell.steps import Step, write_cloud, write_step
from pivotcore.rearrange.episodes import HOLD_STEPS, OTHER_FACE_RAD
from pivotcore.rearrange.goals import Errand, table_margin_m
from pivotcore.rearrange.interfaces import Glimpses, Observation
from pivotcore.rearrange.kinematics import arm_at
from pivotcore.rearrange.poses import moved
from pivotcore.runtime import random_stream
from pivotcore.specs.episode import Outcome
from pivotcore.specs.errors import InputError
from pivotcore.specs.spatial_episode import SpatialEpisode
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.attempt import conclude, recorded
from pivotcore.trials.base_operating import OnStep
from pivotcore.trials.clock import Pace
from pivotcore.trials.interfaces import Floats
from pivotcore.trials.trial_log import TrialLog


def run_trial(
    rig: PandaRig, aim: Aim, recording: Path, by: str, on_step: OnStep = lambda step: None
) -> tuple[dict[str, Any], SpatialEpisode]:
    """Return its summary and its replay. However it ends, the robot is disarmed and the recording is closed."""
    with recorded(rig, recording, by) as log:
        log.add_step(partial(write_cloud, log, "/goal/cloud", moved(aim.motion, aim.first.points_m), time.monotonic()))
        log.add_metadata("goal", {"motion": aim.motion.tolist(), "overlap": aim.overlap})
        attempt = _Attempt(rig, aim, log, on_step)
        attempt.drive()
        attempt.withdraw()
        by_icp, icp_words = _measure(rig, aim)
        track = attempt.track
        judged_by = "true state" if rig.scene else "ICP" if by_icp else "estimate"
        outcome = _judge(track, by_icp if by_icp and not rig.scene else track.errands[-1])
        summary, outcome = conclude(
            rig,
            log,
            outcome,
            attempt.pace.loop_times_s,
            judged_by=judged_by,
            object=rig.object_name,
            goal=errand_words(aim.errand),
            goal_by="typing" if aim.overlap is None else "recording",
            final_distance_m=outcome.final_distance_m,
            icp=icp_words,
            icp_distance_m=by_icp and round(float(by_icp.distance_m[0]), 4),
            icp_angle_deg=by_icp and round(float(np.degrees(by_icp.angle_rad[0])), 1),
        )
    summary["is_recorded"] = not log.has_failed
    return summary, to_episode(rig, track, outcome)


class _Attempt:
    def __init__(self, rig: PandaRig, aim: Aim, log: TrialLog, on_step: OnStep) -> None:
        self._rig, self._aim, self._log, self._on_step = rig, aim, log, on_step
        self._motion: Floats | None = None
        self._rng = random_stream(rig.setup.config.seed, "cloud")
        self.track = Track(rig, aim)
        rig.controller.reset(1)
        self.pace = Pace()

    def drive(self) -> None:
        """Until the student has finished, its time is up, or the robot is stopped."""
        rig, pinhole, glimpses = self._rig, self._aim.first.pinhole, Glimpses(self._aim.motion, self._rng)
        while True:
            percept, true_pose, status = rig.eye.latest, rig.true_pose(), rig.status()
            sight = glimpses.sight_of(points_of(percept), pinhole.position_m)
            observation = Observation(arm_at(status.joints_rad[None]), status.speeds_rad_per_s[None], sight=sight)
            command = rig.controller.act(observation, np.ones(1, bool))
            has_ended = (
                command.stop[0] or len(self.track.errands) >= rig.setup.task.limits.steps or _has_fallen(true_pose)
            )
            rig.servo.tell("withdraw") if has_ended else rig.servo.tell("follow", command)
            if command.motion is not None and np.isfinite(command.motion).all():
                self._motion = command.motion[0].astype(float)
            self._keep(status, percept, sight.points_m[0, : sight.counts[0]], command, self._motion, true_pose)
            if has_ended or not status.is_armed:
                return

    def withdraw(self) -> None:
        """The hand rises out of the camera's way, and the object must stay for at least a second."""
        rig, least = self._rig, len(self.track.errands) + HOLD_STEPS
        while (status := rig.status()).is_armed and (status.is_moving or len(self.track.errands) < least):
            self._keep(status, rig.eye.latest, np.zeros((0, 3)), None, self._motion, rig.true_pose())
        rig.servo.tell("disarm")

    def _keep(self, *seen: Any) -> None:
        step = Step(*self.pace.note_action(), *seen)
        self._log.add_step(partial(write_step, self._log, step))
        self._on_step(step)
        self.track.add(step)
        self.pace.wait()


def _has_fallen(true_pose: Floats | None) -> bool:
    """As in training, whose table ends where a cell's may go on."""
    return true_pose is not None and bool(table_margin_m(true_pose[None, :3, 3])[0] < 0)


def _measure(rig: PandaRig, aim: Aim) -> tuple[Errand | None, str]:
    try:
        errand = final_error(aim, rig.look())
    except InputError as error:
        return None, f"not measured. {str(error).rstrip('.')}"
    return errand, errand_words(errand)


def _judge(track: Track, last: Errand) -> Outcome:
    """Without the true state, only the end is known to have been reached or not."""
    is_done, has_finished = bool(last.is_done()[0]), track.has_finished
    was_done = track.is_true and any(errand.is_done()[0] for errand in track.errands)
    faults = (
        (track.is_true and any(map(_has_fallen, track.poses)), "fell off the table"),
        (
            has_finished and not is_done and track.is_true and track.errands[track.control_steps].is_done()[0],
            "moved after the stop",
        ),
        (has_finished and not is_done, "stopped too early"),
        (not has_finished and last.tilt_rad[0] > OTHER_FACE_RAD, "ran out of time on another face"),
        (not has_finished, "ran out of time"),
    )
    cause = next((cause for happened, cause in faults if happened), None)
    return Outcome(
        success=is_done or was_done,
        clean_success=cause is None,
        cause=cause,
        peak_force_n=max(status.mean_force_n for status in track.statuses),
        peak_10ms_force_n=max(status.peak_10ms_force_n for status in track.statuses),
        final_angle_deg=round(float(np.degrees(last.angle_rad[0])), 2),
        final_distance_m=round(float(last.distance_m[0]), 4),
        seconds=round(track.control_steps * CONTROL_PERIOD_S, 1),
    )
