"""Whether a rearranging student suits a cell. None of this changes while the cell is open."""

from pivotcore.specs.configs.rearrange import RearrangeStudentConfig
from pivotcore.specs.console import Check, PandaSetup
from pivotcore.specs.stored import RunRecord
from pivotcore.specs.task import Point
from pivotcore.trials.fitness import camera_misfit, force_check


def fitness_checks(setup: PandaSetup, camera_m: Point | None) -> list[Check]:
    trained = setup.trained_on.camera
    track = RearrangeStudentConfig.parse(RunRecord.of(setup.inputs["student"]).config).track
    misfit = None if track == "one-view" else f"It was trained for the track {track}, and a cell has one camera"
    if camera_m and not misfit:
        misfit = camera_misfit(camera_m, trained.positions_m[0], trained.spread_m, "first of camera.positions_m")
    fits = Check(label="Policy fits", passed=not misfit, detail=misfit or setup.trained_on.name)
    return [fits, force_check(setup, None)]
