"""Named sets of dotted overrides for the task and the run configs."""

from typing import Any

from pivotcore.specs.base import InputError

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    # Every stage for real, but far too short to learn: a check of the installation.
    "smoke": {"demos.count": 6, "evaluation.episodes": 2, "evaluation.teacher_episodes": 1, "limits.steps": 30},
}


def preset_values(name: str, skill: object) -> dict[str, Any]:
    if name not in PRESETS:
        raise InputError(f"preset: {name!r} is not one of {', '.join(PRESETS)}")
    return PRESETS[name]
