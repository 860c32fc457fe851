"""What an operator can have a pivoting cell do."""

from pathlib import Path
from typing import Any, cast

from pivotcore.specs.console import Check
from pivotcore.specs.episode import Episode
from pivotcore.trials.base_operating import BaseOperating, OnStep
from pivotcore.trials.calibrating import check_push, find_camera
from pivotcore.trials.checklist import live_checks
from pivotcore.trials.fitness import fitness_checks
from pivotcore.trials.guard import FingerStatus
from pivotcore.trials.interlock import Status
from pivotcore.trials.live_plant import Step
from pivotcore.trials.rig import Rig
from pivotcore.trials.screen import screen_state
from pivotcore.trials.trial import run_trial
from pivotcore.trials.trial_log import BaseStep


class Operating(BaseOperating[Rig]):
    noun = "box"

    def screen(self, status: Status, step: BaseStep | None) -> dict[str, Any]:
        return screen_state(status, self.rig.eye.latest, cast(Step | None, step), self.rig.world)

    def _live_checks(self, status: Status) -> list[Check]:
        return live_checks(self.rig, cast(FingerStatus, status), self.rig.eye.latest)

    def _check_fitness(self) -> list[Check]:
        camera = self.rig.calibration.camera
        return fitness_checks(self.rig.setup, camera.position_m if camera else None)

    def _calibrate(self, step: str) -> str:
        if step == "find-camera":
            return find_camera(self.rig)
        return check_push(self.rig, "wall" if step == "push-wall" else "table")

    def _run_trial(self, recording: Path, by: str, on_step: OnStep) -> tuple[dict[str, Any], Episode]:
        return run_trial(self.rig, recording, by, on_step)
