"""Simulated depth cameras that see the object's surface, where neither the object nor the arm is in the way."""

from collections.abc import Sequence
from functools import cache

import numba
import numpy as np

from pivotcore.rearrange.batches import take_rows
from pivotcore.rearrange.convex import Singles, Solids, shorten_rays, solids_of
from pivotcore.rearrange.interfaces import CLOUD_POINTS, Observation, Sight, Truth
from pivotcore.rearrange.poses import inverse, rotation_from, sizes, turned
from pivotcore.rearrange.scene import PIECE_LINKS, arm_pieces
from pivotcore.rearrange.worlds import World
from pivotcore.specs.configs.rearrange import Track
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.trials.interfaces import Flags, Floats, Rows

RAYS = 1600  # over the object's bounding sphere, shared among the views
FAR_M = 10.0
TABLE_BAND_M = 0.003  # a real camera cannot tell points this low from the table


@cache
def _arm() -> tuple[Solids, Floats, Floats]:
    """With the centre and radius of a sphere around each piece."""
    pieces = arm_pieces()
    centres_m = np.array([piece.bounds.mean(axis=0) for piece in pieces])
    radii_m = np.array([sizes(piece.vertices - at_m).max() for piece, at_m in zip(pieces, centres_m, strict=True)])
    return solids_of([[piece] for piece in pieces]), centres_m, radii_m


class DepthCameras:
    """Called with all that the plant knows, it gives what a student may know."""

    def __init__(self, task: RearrangeTask, worlds: Sequence[World], track: Track, rng: np.random.Generator) -> None:
        count, noise, self._rng, self._track = len(worlds), task.sensor_noise, rng, track
        positions_m = np.array(task.camera.positions_m[: 1 if track == "one-view" else 3])
        spread_m = task.camera.spread_m * task.randomise
        self._cameras_m = positions_m + rng.uniform(-spread_m, spread_m, (count, *positions_m.shape))
        self._noise_m, self._from_start = noise.cloud_m, inverse(np.array([world.start for world in worlds]))
        goal = np.array([world.goal for world in worlds])
        goal[:, :3, :3] = rotation_from(rng.normal(0, noise.goal_rotation_rad, (count, 3))) @ goal[:, :3, :3]
        goal[:, :3, 3] += rng.normal(0, noise.goal_position_m, (count, 3))
        self._goal_motion = goal @ self._from_start

    def __call__(self, observation: Observation, active: Flags) -> Observation:
        truth, count, rows = observation.truth, len(active), np.flatnonzero(active)
        assert truth is not None
        points_m, cameras_m = np.zeros((2, count, CLOUD_POINTS, 3), np.float32)
        sight = Sight(points_m, np.zeros(count, np.intp), cameras_m, self._goal_motion)
        fans, casts = self._aim(take_rows(truth, rows), observation.arm.links[rows], rows)
        solids, shapes = (truth.bodies.set.solids, _arm()[0]), truth.bodies.shape[rows]
        _look(rows, solids, shapes, fans, casts, self._noise_m, self._rng, points_m, cameras_m, sight.counts)
        if self._track == "known-state":
            sight.known_motion = truth.pose @ self._from_start
        return Observation(observation.arm, observation.joint_speeds_rad_per_s, sight=sight)

    def _aim(self, truth: Truth, links: Floats, rows: Rows) -> tuple[Floats, Floats]:
        """For each row and view, a fan: the camera, and the middle, right and top of a grid that covers the object.
        And a motion from the base frame into that of the object and each piece of the arm, or zeros if it is aside."""
        cameras_m, radius_m, (_, centres_m, radii_m) = (
            self._cameras_m[rows],
            truth.bodies.radius_m[:, None, None],
            _arm(),
        )
        towards_m = truth.pose[:, None, :3, 3] - cameras_m
        right = np.cross(towards_m, (1e-6, 0, 1))
        ahead, right, up = (own / sizes(own)[..., None] for own in (towards_m, right, np.cross(right, towards_m)))
        pieces = links[:, None, PIECE_LINKS]
        to_pieces_m = turned(pieces[..., :3, :3], centres_m) + pieces[..., :3, 3] - cameras_m[:, :, None]
        in_the_way = sizes(np.cross(to_pieces_m, ahead[:, :, None])) < radii_m + radius_m
        to_object = (inverse(truth.pose) / radius_m)[:, None, None].repeat(cameras_m.shape[1], axis=1)
        casts = np.concatenate([to_object, inverse(pieces) * in_the_way[..., None, None]], axis=2)
        fans = np.stack([cameras_m, towards_m, right * radius_m, up * radius_m], axis=2)
        return np.ascontiguousarray(fans), np.ascontiguousarray(casts)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _look(
    rows: Rows,
    solids: tuple[Solids, Solids],
    shapes: Rows,
    fans: Floats,
    casts: Floats,
    noise_m: float,
    rng: np.random.Generator,
    points_m: Singles,
    seen_from_m: Singles,
    counts: Rows,
) -> None:
    side = int(np.sqrt(RAYS / fans.shape[1]))
    found, rays = np.empty((RAYS, 6), np.float32), np.empty((3, RAYS), np.float32)
    depths_m, clear_m = np.empty(RAYS, np.float32), np.empty(RAYS, np.float32)
    for index, row in enumerate(rows):
        count = 0
        for view in range(fans.shape[1]):
            fan, shift_right, shift_up, hits = fans[index, view], rng.random(), rng.random(), 0
            for ray in range(side * side):
                right, up = 2 * (ray % side + shift_right) / side - 1, 2 * (ray // side + shift_up) / side - 1
                x, y, z = (
                    fan[1, 0] + right * fan[2, 0] + up * fan[3, 0],
                    fan[1, 1] + right * fan[2, 1] + up * fan[3, 1],
                    fan[1, 2] + right * fan[2, 2] + up * fan[3, 2],
                )
                shrink = 1 / np.sqrt(x * x + y * y + z * z)
                rays[0, ray], rays[1, ray], rays[2, ray], depths_m[ray] = x * shrink, y * shrink, z * shrink, FAR_M
            shorten_rays(solids[0], shapes[index], casts[index, view, 0], fan[0], rays, depths_m[: side * side])
            for ray in range(side * side):
                if depths_m[ray] < FAR_M:
                    rays[0, hits], rays[1, hits], rays[2, hits] = rays[0, ray], rays[1, ray], rays[2, ray]
                    depths_m[hits] = clear_m[hits] = depths_m[ray]
                    hits += 1
            for piece in range(casts.shape[2] - 1):
                if casts[index, view, piece + 1, 3, 3]:
                    shorten_rays(solids[1], piece, casts[index, view, piece + 1], fan[0], rays, clear_m[:hits])
            for ray in range(hits):
                depth_m = depths_m[ray] + noise_m * rng.standard_normal()
                if clear_m[ray] == depths_m[ray] and fan[0, 2] + depth_m * rays[2, ray] > TABLE_BAND_M:
                    for axis in range(3):
                        found[count, axis], found[count, 3 + axis] = (
                            fan[0, axis] + depth_m * rays[axis, ray],
                            fan[0, axis],
                        )
                    count += 1
        counts[row] = min(count, CLOUD_POINTS)
        for point in range(counts[row]):  # a shuffle, as far as it is needed
            other = point + int(rng.random() * (count - point))
            for axis in range(3):
                points_m[row, point, axis], seen_from_m[row, point, axis] = found[other, axis], found[other, 3 + axis]
                found[other, axis], found[other, 3 + axis] = found[point, axis], found[point, 3 + axis]
