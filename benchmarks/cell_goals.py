"""How well a Franka cell finds a recorded goal and the final error, on rendered frames of generated shapes."""

import sys
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.spatial import KDTree

from pivotcore.perception.camera_model import IMAGE_HEIGHT_PX, IMAGE_WIDTH_PX, Pinhole
from pivotcore.rearrange.cell.cloud import CloudFinder
from pivotcore.rearrange.cell.goal import aim_at, errand_of, final_error
from pivotcore.rearrange.cell.sim_camera import SimCamera, Snapshot, lens_of
from pivotcore.rearrange.cell.view import View
from pivotcore.rearrange.kinematics import HOME_RAD, arm_at
from pivotcore.rearrange.poses import about_z, moved, pose_of
from pivotcore.rearrange.worlds import numbered_world, shape_set
from pivotcore.specs.errors import InputError
from pivotcore.specs.panda_cell import CloudMargins, PandaCamera
from pivotcore.specs.rearrange import RearrangeTask

FAMILY = 11  # not the one that the matching was tuned on
MOST_TURN_RAD, MOST_SHIFT_M = 0.2, 0.045  # of the end from the goal


@dataclass
class Result:
    other_face: bool
    goal_miss_m: float = np.nan  # at the 95th percentile of the surface; NaN if it was refused
    distance_miss_m: float = np.nan
    angle_miss_rad: float = np.nan
    agrees: bool = False


def measure(task: RearrangeTask, number: int, finder: CloudFinder) -> Result:
    rng = np.random.default_rng(number)
    world, shape = numbered_world(task, number, rng), shape_set(task.object.source).shapes[number]
    turn, shift_m = about_z(np.array(rng.uniform(-1, 1) * MOST_TURN_RAD)), rng.uniform(-1, 1, 3) * MOST_SHIFT_M
    end = pose_of(turn @ world.goal[:3, :3], world.goal[:3, 3] + shift_m * (1, 1, 0))
    snapshots = (Snapshot(0, HOME_RAD, pose) for pose in (world.start, world.goal, end))
    pieces_m = [piece.vertices * world.body.radius_m for piece in shape.pieces]
    result = Result(world.other_face)
    try:
        with closing(SimCamera(pieces_m, snapshots.__next__, lens_of(task), PandaCamera(), rng)) as camera:
            first, goal, last = (View.of(finder.perceive(camera.read(1), arm_at(HOME_RAD[None]))) for _ in range(3))
        aim = aim_at(goal, first)
        surface_m = trimesh.sample.sample_surface(trimesh.util.concatenate(shape.pieces), 8000, seed=0)[0]
        surface_m = surface_m * world.body.radius_m
        misses_m, _ = KDTree(moved(world.goal, surface_m)).query(moved(aim.motion @ world.start, surface_m[:300]))
        result.goal_miss_m = np.quantile(misses_m, 0.95)
        found, true = final_error(aim, last), errand_of(end, world.goal, shape.axis)
    except InputError:
        return result
    result.distance_miss_m = abs(found.distance_m - true.distance_m)[0]
    result.angle_miss_rad = abs(found.angle_rad - true.angle_rad)[0]
    result.agrees = found.is_done()[0] == true.is_done()[0]
    return result


def main(count: int) -> None:
    task = RearrangeTask.parse({"name": "Goals", "object": {"shapes": count, "family": FAMILY}})
    finder = CloudFinder(Pinhole.of(lens_of(task)), (IMAGE_HEIGHT_PX, IMAGE_WIDTH_PX), CloudMargins(), 1)
    results = [measure(task, number, finder) for number in range(count)]
    for words, other_face in (("same", False), ("another", True)):
        misses_mm = 1000 * np.array([own.goal_miss_m for own in results if own.other_face == other_face])
        print(
            f"Goals on {words} face: {np.isfinite(misses_mm).sum()} of {len(misses_mm)} accepted, off by a median "
            f"{np.nanmedian(misses_mm):.1f} mm, at most {np.nanmax(misses_mm):.1f} mm; {(misses_mm > 10).sum()} over 10"
        )
    ended = [own for own in results if np.isfinite(own.distance_miss_m)]
    miss_m, miss_rad = np.quantile([(own.distance_miss_m, own.angle_miss_rad) for own in ended], 0.95, axis=0)
    print(f"Final error off by {miss_m * 1000:.1f} mm and {np.degrees(miss_rad):.1f} degrees at the 95th percentile")
    print(f"Verdicts as by the true state: {sum(own.agrees for own in ended)} of {len(ended)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 80)
