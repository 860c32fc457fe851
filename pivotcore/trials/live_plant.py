"""A cell as a plant and its sensors, so that a trial runs the loop that evaluation runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pivotcore.geometry import limit_length
from pivotcore.learning.features import TOUCH_N
from pivotcore.specs.configs.trial import UNTRUSTED_SOURCES
from pivotcore.specs.world import World
from pivotcore.trials.clock import Pace
from pivotcore.trials.interfaces import POSE, Command, Flags, Floats, Observation, PlantState, Rows
from pivotcore.trials.rig import Rig
from pivotcore.trials.senses import lying_pose, observation_of
from pivotcore.trials.trial_log import BaseStep

TAG_LIFETIME_S = 0.5


@dataclass(frozen=True)
class Step(BaseStep):
    offset_m: Floats
    observation: Observation | None  # these two are None while the finger backs off
    command: Command | None
    true_pose: Floats | None  # the simulator's or the tag's


class LivePlant:
    """It also stands between the loop and the controller, to keep what that saw and said."""

    def __init__(self, rig: Rig, on_step: Callable[[Step], None]) -> None:
        self._rig, self._on_step = rig, on_step
        self._tag_pose = self._pose = lying_pose(rig.world)
        self._observation: Observation | None = None
        self._command: Command | None = None
        self.pose_source, self._tag_s = "last sighting", 0.0
        self.pace = Pace()
        if rig.scene:
            rig.scene.call("truth")  # what happened before the trial does not count
        self._state = self._sense()

    def is_halted(self) -> bool:
        return not self._status.is_armed

    def reset(self, rows: Rows, worlds: Sequence[World]) -> PlantState:
        return self._state

    def observe(self, state: PlantState, active: Flags) -> Observation:
        rig, status = self._rig, self._status
        sensed = status.tip_m, status.force_n, self._percept, self._tag_pose
        self._observation = observation_of(rig.setup, rig.world, rig.view, *sensed)
        return self._observation

    def note(self, command: Command) -> None:
        self._command = command

    def step(self, offset_m: Floats, active: Flags | None = None) -> PlantState:
        offset_m = limit_length(offset_m, self._rig.setup.trained_on.max_offset_m)[0]
        self._rig.servo.tell("follow", offset_m, self._command is not None)
        self.finish_step(offset_m)
        self.pace.wait()
        return self._sense()

    def finish_step(self, offset_m: Floats) -> None:
        command = self._command
        seen = self._status, self._percept, offset_m, self._observation, command, self._true_pose
        number, due_s, loop_s = self.pace.note_action()
        self._on_step(Step(number, due_s, loop_s, *seen))
        if command and command.estimates and self.pose_source in UNTRUSTED_SOURCES:
            self._pose = np.nan_to_num([command.estimates[name][0] for name in POSE])
            self.pose_source = "estimate"
        self._observation = self._command = None

    def _sense(self) -> PlantState:
        rig = self._rig
        self._percept = rig.eye.latest
        self._true_pose = self._percept.tag_pose
        if self._true_pose is not None:
            self._tag_pose = self._pose = self._true_pose
            self.pose_source, self._tag_s = "tag", self._percept.frame.time_s
        elif self.pose_source == "tag" and self._percept.frame.time_s - self._tag_s > TAG_LIFETIME_S:
            self.pose_source = "last sighting"
        truth: PlantState | None = rig.scene.call("truth") if rig.scene else None
        self._status = status = rig.status()
        if truth:
            self._true_pose, self.pose_source = truth.pose[0], "true state"
            return replace(truth, fingertip_m=status.tip_m[None, 1:])
        return PlantState(
            pose=self._pose[None],
            sideways_m=np.zeros(1),
            fingertip_m=status.tip_m[None, 1:],
            force_n=status.force_n[None, 1:],
            mean_force_n=np.array([status.mean_force_n]),
            peak_10ms_force_n=np.array([status.peak_10ms_force_n]),
            tip_touching=np.array([np.linalg.norm(status.force_n) > TOUCH_N]),
            stray_contact=np.zeros(1, bool),
        )
