"""What static/js/scene.js needs to draw a task to scale."""

from typing import Any

from pivotcore.specs.base import ends
from pivotcore.specs.task import TIP_RADIUS_M, Task
from pivotcore.specs.world import START_CLEARANCE_M, START_HEIGHT_M, reach_m


def task_scene(spec: Task) -> dict[str, Any]:
    return {
        "barrier_height_m": spec.barrier_height_m,
        "tip_radius_m": TIP_RADIUS_M,
        "length_m": ends(spec.object.length_m),
        "height_m": ends(spec.object.height_m),
        "gap_m": ends(spec.scene.gap_m),
        "fingertip_m": (reach_m(spec) + START_CLEARANCE_M, START_HEIGHT_M),
    }
