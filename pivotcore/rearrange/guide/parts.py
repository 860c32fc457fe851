"""What pushing and toppling share: the scene, the guide's memory, and the way to a contact."""

import cmath
import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from pivotcore.rearrange.convex import Singles
from pivotcore.specs.rearrange import TABLE_CENTRE_M, TABLE_SIZE_M
from pivotcore.trials.interfaces import Floats

WAY_COUNT = 32
WAYS = np.exp(2j * np.pi * np.arange(WAY_COUNT) / WAY_COUNT)
TABLE_MIDDLE_M = complex(*TABLE_CENTRE_M)
FINGER_RADIUS_M = 0.01
STRIDE_M = 0.03  # the longest move that it suggests
OVERHEAD_M = 0.023  # the tool passes this far above the object
HAND_ABOVE_TIP_M = 0.03  # with a margin; an object that is taller meets the hand

# Places are from the object's centre of mass.
MEMORY = np.dtype(
    [
        ("steps", float),
        ("push_aim_m", complex),
        ("shunned_m", complex),  # where a push got nowhere
        ("least_left", float),
        ("idle_steps", float),
        ("topple_aim_m", complex),
        ("topple_height_m", float),
        ("topple_way", complex),
        ("pivot_m", float),
        ("stuck_steps", float),
        ("needs_room", bool),
    ]
)


class Scene(NamedTuple):
    """Level places are from the object's centre of mass, and heights from the table."""

    points_m: Singles  # a row per axis
    corners_m: NDArray[np.complex128]  # the furthest point in each of WAYS ...
    reach_m: Floats  # ... how far that is ...
    foot_m: Floats  # ... and how far the part that it stands on reaches
    top_m: float
    place_m: complex  # of the centre of mass, in the base frame
    centre_height_m: float
    axis: complex  # about which it is round, or zeros
    axis_height: float
    weight_n: float
    table_friction: float
    finger_friction: float
    tip_m: complex
    tip_height_m: float
    hand_yaw_rad: float
    loyalty: float  # multiplies the cost of changing the remembered contact


class Move(NamedTuple):
    level_m: complex
    up_m: float
    level_n: complex  # the force that the move needs
    up_n: float
    facing: complex  # the hand is broadside to this ...
    lean_rad: float  # ... and leans towards it
    spin_share: float  # 0 where a half turn of the hand would hit the object
    is_engaged: bool


Kernel = TypeVar("Kernel", bound=Callable[..., Any])
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def compiled(kernel: Kernel) -> Kernel:
    """numba's cache notices a change only in a kernel's own file, but these call each other. So their names in it stand
    for all of the package."""
    kernel.__qualname__ += f"_{_SOURCES:x}"
    return cast(Kernel, numba.njit(kernel, cache=True, nogil=True, fastmath=True, error_model="numpy"))


@compiled
def ramp(value: float, zero_at: float, one_at: float) -> float:
    return min(1.0, max(0.0, (value - zero_at) / (one_at - zero_at)))


@compiled
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@compiled
def cross(first: complex, second: complex) -> float:
    return first.real * second.imag - first.imag * second.real


@compiled
def length(vector: complex) -> float:
    """Several times as fast as `abs`."""
    return math.sqrt(dot(vector, vector))


@compiled
def table_room_m(place_m: complex) -> float:
    off_m = place_m - TABLE_MIDDLE_M
    return min(TABLE_SIZE_M[0] / 2 - abs(off_m.real), TABLE_SIZE_M[1] / 2 - abs(off_m.imag))


@compiled
def passing_gap_m(scene: Scene, goal_m: complex) -> float:
    """By how much the straight way from the fingertip to there misses the object's outline."""
    gap_m = -1.0
    for way in range(WAY_COUNT):
        gap_m = max(gap_m, min(dot(scene.tip_m, WAYS[way]), dot(goal_m, WAYS[way])) - scene.reach_m[way])
    return gap_m


@compiled
def waiting_height_m(scene: Scene, height_m: float, facing: complex) -> float:
    """The hand stays above a tall object until it is broadside to it."""
    askew_rad = abs((cmath.phase(facing) - scene.hand_yaw_rad + math.pi / 2) % math.pi - math.pi / 2)
    return height_m + max(0.0, scene.top_m - HAND_ABOVE_TIP_M - height_m) * ramp(askew_rad, 0.25, 0.5)


@compiled
def travel(scene: Scene, goal_m: complex, height_m: float, facing: complex, lean_rad: float) -> Move:
    """To a place beside or above the object: straight if the way is free, and else over its top."""
    outward, gap_m = WAYS[0], -1.0
    for way in range(WAY_COUNT):
        own_m = dot(scene.tip_m, WAYS[way]) - scene.reach_m[way]
        if own_m > gap_m:
            outward, gap_m = WAYS[way], own_m
    way_m, over_m, spin_share = goal_m - scene.tip_m, scene.top_m + OVERHEAD_M, 1.0
    blocked = ramp(passing_gap_m(scene, goal_m), 0.01, 0.004) * ramp(length(way_m), 0.012, 0.025)
    climbing = blocked * ramp(scene.tip_height_m, over_m - 0.003, over_m - 0.014)
    level_m = way_m * min(1.0, STRIDE_M / (length(way_m) + 1e-9)) * (1 - climbing * ramp(gap_m, 0.06, 0.03))
    level_m += outward * climbing * max(0.0, min(0.015, 0.02 - gap_m))
    up_m = height_m + blocked * max(0.0, over_m + 0.004 - height_m) - scene.tip_height_m
    up_m = min(STRIDE_M, 1.5 * up_m) if up_m > 0 else max(-STRIDE_M, 0.9 * up_m)
    if climbing > 0.5 and gap_m < 0.06:
        facing, spin_share = outward, ramp(scene.top_m - scene.tip_height_m, 0.05, HAND_ABOVE_TIP_M)
    return Move(level_m, up_m, 0j, 0.0, facing, lean_rad, spin_share, False)
