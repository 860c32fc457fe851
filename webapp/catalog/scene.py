"""What a page needs to draw a task to scale."""

from typing import Any

from pivotcore.specs.base import ends
from pivotcore.specs.rearrange import TABLE_CENTRE_M, TABLE_SIZE_M, RearrangeTask
from pivotcore.specs.task import TIP_RADIUS_M, Task
from pivotcore.specs.world import START_CLEARANCE_M, START_HEIGHT_M, reach_m

BASE_RADIUS_MM = 70
NOMINAL_RADIUS_M = 0.075  # to draw meshes that keep their own size


def task_scene(spec: Task) -> dict[str, Any]:
    """For static/js/scene.js."""
    return {
        "barrier_height_m": spec.barrier_height_m,
        "tip_radius_m": TIP_RADIUS_M,
        "length_m": ends(spec.object.length_m),
        "height_m": ends(spec.object.height_m),
        "gap_m": ends(spec.scene.gap_m),
        "fingertip_m": (reach_m(spec) + START_CLEARANCE_M, START_HEIGHT_M),
    }


def table_scene(spec: RearrangeTask, dimensions: bool) -> dict[str, Any]:
    """For `catalog/_table_scene.html`: whole millimetres, with y turned over as SVG has it."""

    def mm(*lengths_m: float) -> list[int]:
        return [round(length_m * 1000) for length_m in lengths_m]

    (x, y), (length, width) = mm(TABLE_CENTRE_M[0], -TABLE_CENTRE_M[1]), mm(*TABLE_SIZE_M)
    smallest, largest = mm(*ends(spec.object.radius_m or NOMINAL_RADIUS_M))
    cameras = [mm(x_m, -y_m) for x_m, y_m, _ in spec.camera.positions_m] if dimensions else []
    xs, ys = zip([-BASE_RADIUS_MM, y - width // 2], [x + length // 2, y + width // 2], *cameras, strict=True)
    text_size = max(max(xs) - min(xs), max(ys) - min(ys)) // 26
    margin = 3 * text_size
    start, goal = (x - length // 6, y + width // 5), (x + length // 6, y - width // 5)
    labels = [
        ("Panda", 0, BASE_RADIUS_MM + text_size),
        ("goal", goal[0], y - width // 2 - text_size // 2),
        (f"{length} \N{MULTIPLICATION SIGN} {width} mm", x, y + width // 2 + text_size),
        *((f"camera {number}", own[0], own[1] + 3 * text_size // 2) for number, own in enumerate(cameras, 1)),
    ]
    return {
        "view_box": (
            min(xs) - margin,
            min(ys) - margin,
            max(xs) - min(xs) + 2 * margin,
            max(ys) - min(ys) + 2 * margin,
        ),
        "text_size": text_size,
        "table": (x - length // 2, y - width // 2, length, width),
        "base_radius": BASE_RADIUS_MM,
        "objects": [
            ("guide", *goal, 110, largest),
            ("box largest", *start, -20, largest),
            ("box", *start, -20, smallest),
        ],
        "cameras": cameras,
        "labels": labels if dimensions else [],
    }
