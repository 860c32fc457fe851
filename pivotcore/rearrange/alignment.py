"""Aligning clouds by iterative closest points, from point to plane (Chen and Medioni, 1992).

Surfels come in batches. Each set has a column for each surfel: its position, its outward normal, and a doubt in square
metres. The kernels are plain loops, which numba compiles in seconds where array expressions take a minute.
"""

from dataclasses import dataclass

import numba
import numpy as np

from pivotcore.rearrange.convex import Singles
from pivotcore.rearrange.poses import sizes, turn_about
from pivotcore.trials.interfaces import Floats, Rows

SURFEL_ROWS, DOUBT = 7, 6
NORMAL_REACH_M = 0.013
NORMAL_WEIGHT_M = 0.014  # surfels whose normals are 60 degrees apart count as this far apart
WIDEST_M, NARROWEST_M = 0.02, 0.004  # the scale beyond which a match is an outlier, as the iterations go on
FIT_SCALE_M = 0.01
SLIDING_WEIGHT = 0.01  # of the distance along the surface, which alone holds a flat face by its edges
DOUBTED_WEIGHT = 0.05
DAMPING = np.diag([1e-4] * 3 + [0.1] * 3)
SETTLED_M, LEVER_M = 3.5e-4, 0.04
MOST_SURFELS = 2048  # `_likest` keeps a surfel's number in the last bits of a float
_SINGLE = np.float32


@dataclass
class Models:
    surfels: Singles
    sizes: Rows  # how many of each set are in use


@numba.njit(cache=True, nogil=True, fastmath=True)
def surfels_of(points_m: Singles, seen_from_m: Singles, counts: Rows, wanted: int) -> Singles:
    """From the first points of each cloud, each moved onto the plane through its neighbours. A short cloud repeats."""
    surfels, axes = np.zeros((len(counts), SURFEL_ROWS, wanted), _SINGLE), np.empty((3, points_m.shape[1]), _SINGLE)
    xs, ys, zs = axes[0], axes[1], axes[2]
    for row, count in enumerate(counts):
        for point in range(count):
            xs[point], ys[point], zs[point] = points_m[row, point, 0], points_m[row, point, 1], points_m[row, point, 2]
        for number in range(wanted):
            own = number % count
            total = x = y = z = xx = xy = xz = yy = yz = zz = _SINGLE(0)
            for other in range(count):
                dx, dy, dz = xs[other] - xs[own], ys[other] - ys[own], zs[other] - zs[own]
                weight = max(_SINGLE(1) - (dx * dx + dy * dy + dz * dz) * _SINGLE(NORMAL_REACH_M**-2), _SINGLE(0))
                total, x, y, z = total + weight, x + weight * dx, y + weight * dy, z + weight * dz
                xx, xy, xz = xx + weight * dx * dx, xy + weight * dx * dy, xz + weight * dx * dz
                yy, yz, zz = yy + weight * dy * dy, yz + weight * dy * dz, zz + weight * dz * dz
            mx, my, mz = x / total, y / total, z / total
            a, b, c = xx / total - mx * mx + 1e-7, yy / total - my * my + 1e-7, zz / total - mz * mz + 1e-7
            d, e, f = xy / total - mx * my, xz / total - mx * mz, yz / total - my * mz
            camera_m, found = seen_from_m[row, own], surfels[row, :, number]
            u, v, w = 1.0 * camera_m[0] - xs[own], 1.0 * camera_m[1] - ys[own], 1.0 * camera_m[2] - zs[own]
            for _ in range(4):  # inverse iteration by the adjugate; from the line of sight, so that it ends facing out
                u, v, w = (
                    (b * c - f * f) * u + (e * f - d * c) * v + (d * f - e * b) * w,
                    (e * f - d * c) * u + (a * c - e * e) * v + (d * e - a * f) * w,
                    (d * f - e * b) * u + (d * e - a * f) * v + (a * b - d * d) * w,
                )
                length = np.sqrt(u * u + v * v + w * w) + 1e-100
                u, v, w = u / length, v / length, w / length
            off_m = u * mx + v * my + w * mz
            found[0], found[1], found[2] = xs[own] + off_m * u, ys[own] + off_m * v, zs[own] + off_m * w
            found[3], found[4], found[5] = u, v, w
    return surfels


def moved_surfels(motions: Floats, surfels: Singles) -> Singles:
    affine, moved = motions[:, :3].astype(_SINGLE), np.empty_like(surfels)
    moved[:, :3] = affine[:, :, :3] @ surfels[:, :3] + affine[:, :, 3:]
    moved[:, 3:DOUBT], moved[:, DOUBT] = affine[:, :, :3] @ surfels[:, 3:DOUBT], surfels[:, DOUBT]
    return moved


def likest(models: Models, rows: Rows, surfels: Singles) -> tuple[Rows, Singles]:
    """For each surfel, the likest in the model of its row, and the square of how unlike that is, in metres."""
    return _likest(models.surfels, models.sizes, rows, np.ascontiguousarray(surfels))


def register(models: Models, rows: Rows, surfels: Singles, guesses: Floats, iterations: int) -> tuple[Floats, Floats]:
    """The motions near `guesses` that take the surfels onto those rows' models, and how well they fit, from 0 to 1."""
    motions, fits, moving = guesses.copy(), np.zeros(len(rows)), np.arange(len(rows))
    for _ in range(iterations):
        moved = moved_surfels(motions[moving], surfels[moving])
        numbers, squares = likest(models, rows[moving], moved)
        fits[moving], centres_m = np.exp(-squares / FIT_SCALE_M**2).mean(axis=1), moved[:, :3].mean(axis=2)
        sums = _normal_equations(models.surfels, rows[moving], moved, numbers, squares, centres_m)
        change = -np.linalg.solve(sums[:, :, :6] + DAMPING, sums[:, :, 6:])[..., 0]
        motions[moving] = turn_about(change[:, :3], centres_m, change[:, 3:]) @ motions[moving]
        if not len(moving := moving[LEVER_M * sizes(change[:, :3]) + sizes(change[:, 3:]) > SETTLED_M]):
            break
    return motions, fits


@numba.njit(cache=True, nogil=True, fastmath=True)
def _likest(models: Singles, counts: Rows, rows: Rows, surfels: Singles) -> tuple[Rows, Singles]:
    shape, twice = (len(rows), surfels.shape[2]), _SINGLE(2 * NORMAL_WEIGHT_M**2)
    numbers, squares, unlike = np.empty(shape, np.intp), np.empty(shape, _SINGLE), np.empty(MOST_SURFELS, _SINGLE)
    bits = unlike.view(np.int32)
    for index, row in enumerate(rows):
        model, seen = models[row], surfels[index]
        xs, ys, zs, us, vs, ws, doubts = model[0], model[1], model[2], model[3], model[4], model[5], model[DOUBT]
        for own in range(shape[1]):
            x, y, z, u, v, w = seen[0, own], seen[1, own], seen[2, own], seen[3, own], seen[4, own], seen[5, own]
            for other in range(counts[row]):
                dx, dy, dz = xs[other] - x, ys[other] - y, zs[other] - z
                askew = _SINGLE(1.001) - us[other] * u - vs[other] * v - ws[other] * w
                unlike[other] = dx * dx + dy * dy + dz * dz + twice * askew + doubts[other]
            # Positive floats order as their bits do. A minimum compiles to vector instructions, and an argmin does not.
            least = np.int32(2**31 - 1)
            for other in range(counts[row]):
                least = min(least, np.int32((bits[other] & -MOST_SURFELS) | other))
            numbers[index, own] = least & (MOST_SURFELS - 1)
            squares[index, own] = unlike[numbers[index, own]] - doubts[numbers[index, own]]
    return numbers, squares


@numba.njit(cache=True, nogil=True, fastmath=True)
def _normal_equations(
    models: Singles, rows: Rows, surfels: Singles, numbers: Rows, squares: Singles, centres_m: Singles
) -> Floats:
    """Of a small turn about the centre and a shift; the last column is the gradient."""
    count = surfels.shape[2]
    sums, offs_m, terms = np.zeros((len(rows), 6, 7)), np.empty(count), np.empty(7)
    for index, row in enumerate(rows):
        model, seen, centre_m, spread_m = models[row], surfels[index], centres_m[index], 0.0
        for own, match in enumerate(numbers[index]):
            offs_m[own] = 0
            for axis in range(3):
                offs_m[own] += (seen[axis, own] - model[axis, match]) * model[3 + axis, match]
            spread_m += abs(offs_m[own]) / count
        scale_m = min(WIDEST_M, max(NARROWEST_M, 3 * spread_m))
        for own, match in enumerate(numbers[index]):
            weight = 1 / (1 + (offs_m[own] ** 2 + 0.2 * squares[index, own]) / scale_m**2) ** 2
            weight *= DOUBTED_WEIGHT if model[DOUBT, match] else 1
            x, y, z = seen[0, own] - centre_m[0], seen[1, own] - centre_m[1], seen[2, own] - centre_m[2]
            for along in range(4):  # each axis, and then the normal
                if along < 3:
                    u, v, w = 1.0 * (along == 0), 1.0 * (along == 1), 1.0 * (along == 2)
                    terms[6], share = seen[along, own] - model[along, match], weight * SLIDING_WEIGHT
                else:
                    u, v, w, terms[6], share = model[3, match], model[4, match], model[5, match], offs_m[own], weight
                terms[0], terms[1], terms[2] = y * w - z * v, z * u - x * w, x * v - y * u
                terms[3], terms[4], terms[5] = u, v, w
                for first in range(6):
                    for second in range(7):
                        sums[index, first, second] += share * terms[first] * terms[second]
    return sums
