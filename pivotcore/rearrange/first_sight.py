"""What one look at an object suggests: where its middle is, whether it is round, and how its hidden sides lie."""

import numba
import numpy as np

from pivotcore.rearrange.alignment import DOUBT
from pivotcore.rearrange.convex import Singles
from pivotcore.rearrange.poses import sizes, transposed, turned
from pivotcore.trials.interfaces import Flags, Floats, Rows

GUESS_DOUBT_M2 = 0.005**2
# Of its radius. Few shapes that are not round pass these, which matters more than to find all that are.
STANDING_ROUND_WITHIN, LYING_ROUND_WITHIN = 0.15, 0.125
# If it need not change its face, a wrong guess costs only where it rolls over by accident.
ROLLING_ROUND_WITHIN = 0.21
ON_RAY_M, BEFORE_M, OUTSIDE_M = 0.005, 0.008, 0.009
_WAYS = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(8) * np.pi / 8])
# About the last axis: level, and aslant towards either end.
_RINGS = np.array(
    [[[np.cos(turn), np.sin(turn), slant] for turn in np.arange(24) * np.pi / 12] for slant in (-1, 0, 1)]
)
_RINGS /= sizes(_RINGS)[..., None]


def middles_m(points_m: Singles) -> Floats:
    """Of objects on the table, from points with a row per axis."""
    along_m = _WAYS @ points_m[:, :2]
    level_m = (along_m.min(axis=2) + along_m.max(axis=2)) @ _WAYS / len(_WAYS)
    return np.column_stack([level_m, points_m[:, 2].max(axis=1) / 2])


def lying_axes(seen: Singles, centres_m: Floats) -> Floats:
    """The axis that each object is most nearly round about, if it is one that lies. A surface of revolution has no
    normal with a moment about its axis."""
    moments_m = np.cross(seen[:, :3] - centres_m[..., None], seen[:, 3:DOUBT], axis=1)[:, :2]
    level = np.linalg.eigh(moments_m @ transposed(moments_m))[1][:, :, 0]
    return np.column_stack([level, np.zeros(len(level))])


def round_axes(seen: Singles, centres_m: Floats, cameras_m: Floats, keeps_face: Flags) -> Floats:
    """Upright, lying, or zeros for an object that does not look round."""
    standing, lying = 0 * centres_m + (0, 0, 1), lying_axes(seen, centres_m)
    stands = _unroundness(seen, centres_m, cameras_m, standing) < STANDING_ROUND_WITHIN
    lies = _unroundness(seen, centres_m, cameras_m, lying) < np.where(
        keeps_face, ROLLING_ROUND_WITHIN, LYING_ROUND_WITHIN
    )
    return np.where(stands[:, None], standing, lying * lies[:, None])


def _unroundness(seen: Singles, centres_m: Floats, cameras_m: Floats, axes: Floats) -> Floats:
    """How unevenly it reaches round the axis, on the sides that the camera sees."""
    side = np.cross(axes, (0.01, 0.02, 1))
    side /= sizes(side)[:, None]
    frame = np.stack([side, np.cross(axes, side), axes], axis=1)
    points_m, normals = frame @ (seen[:, :3] - centres_m[..., None]), frame @ seen[:, 3:DOUBT]
    # The axis passes through the point at which the normals meet best.
    across = np.stack([normals[:, 1], -normals[:, 0]], axis=1)
    moments_m = (points_m[:, :2] * across).sum(axis=1)[..., None]
    points_m[:, :2] -= np.linalg.solve(across @ transposed(across) + 5 * np.eye(2), across @ moments_m)
    reach_m, view = (_RINGS @ points_m[:, None]).max(axis=3), turned(frame, cameras_m - centres_m)
    to_camera, upward = (np.einsum("rwi,ni->nrw", _RINGS, own) for own in (view / sizes(view)[:, None], frame[..., 2]))
    shown = (to_camera > 0.05) & (upward > -0.25)
    spread_m = reach_m.max(axis=2, where=shown, initial=-1) - reach_m.min(axis=2, where=shown, initial=1)
    return np.asarray(spread_m.max(axis=1) / (np.hypot(points_m[:, 0], points_m[:, 1]).max(axis=1) + 1e-9))


def hidden_sides(seen: Singles, centres_m: Floats) -> Singles:
    """Guess that the underside mirrors the top, and that the far side is the near one turned half round."""
    mirrored, guessed = (seen[:, 5:6] > 0.6) == np.array([False, False, True])[:, None], seen.copy()
    guessed[:, :3] = np.where(mirrored, 2 * centres_m[..., None] - seen[:, :3], seen[:, :3])
    guessed[:, 3:DOUBT] *= np.where(mirrored, -1, 1)
    guessed[:, DOUBT] = GUESS_DOUBT_M2
    return guessed


@numba.njit(cache=True, nogil=True, fastmath=True)
def drop_refuted(
    models: Singles, counts: Rows, rows: Rows, motions: Floats, clouds: tuple[Singles, Singles, Rows], is_whole: bool
) -> None:
    """Remove the guesses that a camera sees through. If nothing hides the object, also those beside its outline."""
    points_m, cameras_m, point_counts = clouds
    rays = np.empty((6, points_m.shape[1]), np.float32)
    xs, ys, zs, us, vs, ws = rays[0], rays[1], rays[2], rays[3], rays[4], rays[5]
    for row in rows:
        model, motion = models[row], motions[row]
        for point in range(point_counts[row]):
            square_m2 = 0.0
            for axis in range(3):
                rays[axis, point] = points_m[row, point, axis]
                rays[3 + axis, point] = cameras_m[row, point, axis] - points_m[row, point, axis]
                square_m2 += rays[3 + axis, point] ** 2
            for axis in range(3):
                rays[3 + axis, point] /= np.sqrt(square_m2) + 1e-9
        for surfel in range(counts[row] - 1, -1, -1):
            if not model[DOUBT, surfel]:
                continue
            a, b, c = model[0, surfel], model[1, surfel], model[2, surfel]
            x = np.float32(motion[0, 0] * a + motion[0, 1] * b + motion[0, 2] * c + motion[0, 3])
            y = np.float32(motion[1, 0] * a + motion[1, 1] * b + motion[1, 2] * c + motion[1, 3])
            z = np.float32(motion[2, 0] * a + motion[2, 1] * b + motion[2, 2] * c + motion[2, 3])
            near = on_ray = before = 0
            for point in range(point_counts[row]):
                dx, dy, dz = x - xs[point], y - ys[point], z - zs[point]
                along_m = dx * us[point] + dy * vs[point] + dz * ws[point]
                off_m2 = dx * dx + dy * dy + dz * dz - along_m * along_m
                near += off_m2 < np.float32(OUTSIDE_M**2)
                on_ray += off_m2 < np.float32(ON_RAY_M**2)
                before += (off_m2 < np.float32(ON_RAY_M**2)) & (along_m > np.float32(BEFORE_M))
            if 2 * before > on_ray or (is_whole and near == 0):
                counts[row] -= 1
                for part in range(len(model)):
                    model[part, surfel] = model[part, counts[row]]
