"""What an operator can have a Panda cell do."""

from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numpy as np

from pivotcore.hardware.motion import size
from pivotcore.perception.perceiver import Percept
from pivotcore.rearrange.cell.cloud import in_view, points_of
from pivotcore.rearrange.cell.fitness import fitness_checks
from pivotcore.rearrange.cell.goal import Aim, Goal, aim_at, errand_words
from pivotcore.rearrange.cell.guard import JointStatus
from pivotcore.rearrange.cell.rig import PandaRig
from pivotcore.rearrange.cell.screen import screen_state
from pivotcore.rearrange.cell.sheet import camera_in_base
from pivotcore.rearrange.cell.steps import Step
from pivotcore.rearrange.cell.trial import run_trial
from pivotcore.rearrange.cell.view import View
from pivotcore.rearrange.episodes import OTHER_FACE_RAD
from pivotcore.rearrange.kinematics import HOME_RAD
from pivotcore.rearrange.worlds import START_SPREAD_RAD, USED_SHARE
from pivotcore.specs.console import Check, Order
from pivotcore.specs.errors import InputError
from pivotcore.specs.panda_cell import TypedGoal
from pivotcore.specs.rearrange import TABLE_CENTRE_M, TABLE_SIZE_M
from pivotcore.specs.spatial_episode import SpatialEpisode
from pivotcore.trials.base_operating import BaseOperating, OnStep
from pivotcore.trials.calibrating import keep_camera, sheet_frames
from pivotcore.trials.checklist import check_of, device_checks
from pivotcore.trials.interfaces import Floats
from pivotcore.trials.interlock import Status
from pivotcore.trials.trial_log import BaseStep

TYPED_WORDS = "Goal: x {x_m:g} m and y {y_m:g} m; roll {roll_deg:g}°, pitch {pitch_deg:g}° and yaw {yaw_deg:g}°."
MOVED_M = 0.005  # of the mean of the object's points
TABLE_ERROR_SHARE = 0.8  # of the margin above which a point is not the table; the rest is for noise
_CORNERS = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]) / 2
USED_CORNERS_M = np.column_stack([TABLE_CENTRE_M + _CORNERS * TABLE_SIZE_M * USED_SHARE, np.zeros(4)])


class PandaOperating(BaseOperating[PandaRig]):
    """The goal stays from trial to trial. It is matched with the object anew before each."""

    noun = "start"

    def __init__(self, rig: PandaRig) -> None:
        super().__init__(rig)
        self._goal: Goal | None = None
        self._matched: tuple[Floats, Aim | str] | None = None  # where the object lay, and the aim or why there is none

    def set_goal(self, order: Order) -> str:
        if order.action == "type-goal":
            self._goal, self._matched = (goal := TypedGoal.parse(order.goal)), None
            self._match()
            return TYPED_WORDS.format_map(goal.model_dump())
        if self.rig.status().is_armed:
            raise InputError("Disarm before you put the object at its goal.")
        if self.rig.scene and self._goal is not None:
            self.rig.draw_next_world()
        self._record_goal()
        if not self.rig.scene:
            return "The goal is recorded. Now put the object where the trial starts."
        self._match()
        return "The goal is recorded, and the object is back at its start."

    def move(self, name: str) -> None:
        super().move(name)
        if name == "go-to-start":
            self._match()

    def check_start(self) -> None:
        self._matched = None
        super().check_start()
        self._match()
        super().check_start()  # the match may have failed, and took long enough for a stop
        if not isinstance(self._match_in(self.rig.eye.latest), Aim):
            raise InputError("Cannot start. The object must lie still, in the camera's view.")

    def screen(self, status: Status, step: BaseStep | None) -> dict[str, Any]:
        percept, matched = self.rig.eye.latest, self._matched
        aim = matched[1] if step and matched else self._match_in(percept)
        return screen_state(status, percept, cast(Step | None, step), self._goal, aim if isinstance(aim, Aim) else None)

    def _record_goal(self) -> None:
        self.rig.place_object(at_goal=True)
        try:
            self._goal, self._matched = self.rig.look(), None
        finally:
            self.rig.place_object()

    def _lay_out(self) -> None:
        if self.rig.scene and isinstance(self._goal, View):
            self._record_goal()
        else:
            self.rig.place_object()

    def _match(self) -> None:
        with suppress(InputError):  # no object or no camera, as the checklist says
            if self._goal is not None:
                first = self.rig.look()
                if len(points_m := points_of(self.rig.eye.latest)):
                    self._matched = points_m.mean(axis=0), self._aim_from(self._goal, first)

    def _aim_from(self, goal: Goal, first: View) -> Aim | str:
        try:
            aim = aim_at(goal, first)
        except InputError as error:
            return str(error)
        if aim.errand.is_done()[0]:
            return "The object lies at its goal already; move it away"
        if self.rig.setup.trained_on.goals == "planar" and aim.errand.tilt_rad[0] > OTHER_FACE_RAD:
            return "It is on another face, and the policy was trained for planar goals"
        return aim

    def _match_in(self, percept: Percept) -> Aim | str | None:
        """None if the object has been moved since."""
        matched, points_m = self._matched, points_of(percept)
        is_current = matched and len(points_m) and size(points_m.mean(axis=0) - matched[0]) < MOVED_M
        return matched[1] if matched and is_current else None

    def _live_checks(self, status: Status) -> list[Check]:
        rig, percept = self.rig, self.rig.eye.latest
        away_rad, force_n = np.abs(cast(JointStatus, status).joints_rad - HOME_RAD).max(), size(status.force_n)
        is_covered = percept.pinhole and in_view(percept.pinhole, percept.frame.depth_m.shape, USED_CORNERS_M).all()
        return [
            *device_checks(rig, status, percept, TABLE_ERROR_SHARE * rig.cell.perception.table_margin_m),
            check_of("Table in view", not is_covered and "Part of it is outside the image", "All of it", "nothing"),
            check_of("Object found", percept.mask is None and "Put it on the table, and nothing else", "In view"),
            self._goal_check(self._match_in(percept)),
            check_of(
                "Arm at its start",
                (self._was_used and rig.scene and "Arm, then go to start, which lays the object out anew")
                or (
                    away_rad > START_SPREAD_RAD
                    and f"A joint is {np.degrees(away_rad):.0f}° away; arm, then go to start"
                )
                or (
                    force_n > rig.cell.limits.guard_force_n / 2
                    and f"It feels {force_n:.1f} N; free it, or zero it again"
                ),
                "There, and touching nothing",
            ),
        ]

    def _goal_check(self, aim: Aim | str | None) -> Check:
        if isinstance(aim, Aim):
            overlap = "" if aim.overlap is None else f"; the views overlap by {aim.overlap:.0%}"
            return check_of("Goal", None, f"{errand_words(aim.errand)} away{overlap}")
        return check_of("Goal", "Record or type one" if self._goal is None else aim, "Set; it is matched at the start")

    def _check_fitness(self) -> list[Check]:
        camera, setup = self.rig.calibration.camera, self.rig.setup
        return fitness_checks(setup, camera.position_m if camera else None) if "student" in setup.inputs else []

    def _calibrate(self, step: str) -> str:
        pose = camera_in_base(sheet_frames(self.rig), self.rig.cell.camera)
        self._goal = self._matched = None  # they were seen from where the camera was thought to be
        x_mm, y_mm, z_mm = np.multiply(pose.position_m, 1000)
        return f"The camera is at x {x_mm:.0f}, y {y_mm:.0f} and z {z_mm:.0f} mm. {keep_camera(self.rig, pose)}"

    def _run_trial(self, recording: Path, by: str, on_step: OnStep) -> tuple[dict[str, Any], SpatialEpisode]:
        aim = self._matched and self._matched[1]
        assert isinstance(aim, Aim), "check_start comes first"
        try:
            return run_trial(self.rig, aim, recording, by, on_step)
        finally:
            self._matched = None
