"""Whether a controller suits an object and a cell. None of this changes while the cell is open."""

import math

from pivotcore.specs.base import Span, ends
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.specs.console import AnySetup, Check, Setup
from pivotcore.specs.envelope import why_outside
from pivotcore.specs.errors import InputError
from pivotcore.specs.stored import RunRecord
from pivotcore.specs.task import Point
from pivotcore.specs.world import changed, check_fits, widened

ROUNDING = 1e-6


def fitness_checks(setup: Setup, camera_m: Point | None) -> list[Check]:
    misfit = _misfit(setup) or _camera_misfit(setup, camera_m)
    checks = [
        Check(label="Policy fits", passed=not misfit, detail=misfit or setup.trained_on.name),
        force_check(setup, setup.trained_on.max_offset_m * setup.config.cell.robot.stiffness_n_per_m),
    ]
    if setup.task.skill == "pivot-free":
        cell = setup.config.cell
        is_grippy = cell.surface.grippy or cell.robot.is_simulated
        detail = "The box will not slide" if is_grippy else "pivot-free needs a mat or a lip; then set surface.grippy"
        checks.append(Check(label="Grippy surface", passed=is_grippy, detail=detail))
    if "envelope" in setup.inputs:
        checks.append(_envelope_check(setup))
    return checks


def _envelope_check(setup: Setup) -> Check:
    summary = RunRecord.of(setup.inputs["envelope"]).summary
    assert summary is not None
    on_cell = changed(setup.task, {"robot.stiffness_n_per_m": setup.config.cell.robot.stiffness_n_per_m})
    why = why_outside(summary, on_cell)
    detail = why or f"By {summary['x']} and {summary['y']}"
    return Check(label="Inside its envelope", passed=not why, detail=detail, needed_to="nothing")


def _misfit(setup: Setup) -> str | None:
    try:
        check_fits(setup.task, setup.trained_on)
    except InputError as error:
        return str(error)
    trained = widened(setup.trained_on)
    if trained.robot.osc_kp_per_s2 is not None:
        return "It commands raw OSC gains, which do not bound force"
    stiffnesses = setup.config.cell.robot.stiffness_n_per_m, trained.robot.stiffness_n_per_m
    pairs: dict[str, tuple[Span, Span]] = {"robot.stiffness_n_per_m": stiffnesses}
    if setup.config.controller != "mpc":  # which is told the object
        for name in ("length_m", "height_m", "width_m", "mass_kg"):
            pairs[f"object.{name}"] = getattr(setup.task.object, name), getattr(trained.object, name)
    for key, (span, trained_span) in pairs.items():
        low, high = ends(trained_span)
        if ends(span)[0] < low - ROUNDING or ends(span)[1] > high + ROUNDING:
            return f"{key} is {span}, outside the {low:.4g} to {high:.4g} that it was made for"
    return None


def _camera_misfit(setup: Setup, camera_m: Point | None) -> str | None:
    if setup.config.controller != "student" or camera_m is None:
        return None
    spread_m = StudentConfig.parse(RunRecord.of(setup.inputs["student"]).config).camera_spread_m
    x_m, y_m, z_m = camera_m
    trained_m = setup.trained_on.camera.position_m
    mirrored_m = math.copysign(x_m, trained_m[0]), y_m, z_m  # either side of the plane of motion will do
    return camera_misfit(camera_m, trained_m, spread_m, "camera.position_m", mirrored_m)


def camera_misfit(
    camera_m: Point, trained_m: Point, spread_m: float, key: str, as_if_m: Point | None = None
) -> str | None:
    if all(
        abs(own_m - its_m) <= spread_m + ROUNDING for own_m, its_m in zip(as_if_m or camera_m, trained_m, strict=True)
    ):
        return None
    return (
        f"The camera is at {[round(value, 3) for value in camera_m]} m, and training had it within {spread_m:g} m of "
        f"{list(trained_m)}. Move it, or train with this {key}"
    )


def force_check(setup: AnySetup, longest_command_n: float | None) -> Check:
    cell, controller, label = setup.config.cell, setup.config.controller, "Force within the cell's limit"
    summary = RunRecord.of(setup.inputs["evaluation"]).summary if "evaluation" in setup.inputs else None
    results = (summary, summary.get("teacher")) if summary and summary["plant"] == "arm" else ()
    if result := next((result for result in results if result and result["controller"] == controller), None):
        force_n, source = result["peak_force_p95_n"], "in evaluation (95th percentile)"
    elif controller != "mpc" and not cell.robot.is_simulated:
        return Check(label=label, passed=False, detail=f"Evaluate the {controller} on the arm before a real trial")
    elif longest_command_n is None:
        return Check(label=label, passed=True, detail=f"Not evaluated; the limit is {cell.limits.force_n:g} N")
    else:
        force_n, source = longest_command_n, "at its longest command"
    detail = f"{force_n:.1f} N {source}; the limit is {cell.limits.force_n:g} N"
    return Check(label=label, passed=force_n <= cell.limits.force_n, detail=detail)
