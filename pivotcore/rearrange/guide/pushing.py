"""Pushing an object along the table. Of all places on its outline and forces in the friction cone, it takes the pair
whose arc gains most for its time. The arcs are those of an ellipsoidal limit surface (Lynch, Maekawa and Tanie, 1992).
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np

from pivotcore.rearrange.guide.parts import (
    FINGER_RADIUS_M,
    WAY_COUNT,
    Move,
    Scene,
    compiled,
    cross,
    dot,
    length,
    passing_gap_m,
    ramp,
    table_room_m,
    travel,
    waiting_height_m,
)

NEAR_ENOUGH_M = 0.019
SPACING_M, INSET_M, HOLLOW_M = 0.012, 0.004, 0.011  # of places along a side; from its ends; and from any material
CONE_SHARE = 0.5  # of the friction cone's angle
GYRATION_SHARE = 0.67  # of the object's reach, at which its friction with the table acts
ROLLING_SHARE = 0.65  # something round that lies rolls, and so resists this much more along its axis
LONGEST_ARC_M, LONGEST_ARC_RAD = 0.25, 1.6
ROOM_M, ROLLING_ROOM_M, PER_LOST_ROOM_M = 0.048, 0.026, 10.0  # to the table's edge
TRAVEL_M_PER_S, PUSH_M_PER_S = 0.12, 0.067
# What a choice costs, as time.
BEGIN_S, SIDESTEP_S, CHANGE_S, OVER_S, SHUNNED_S, TIPPING_S = 1.1, 0.43, 0.3, 1.4, 5.0, 3.3
PROGRESS, SETBACK, PATIENCE_STEPS = 0.003, 0.03, 22
STANDOFF_M, TOUCH_M = 0.0125, 0.004
LEAN_RAD, LEAD_RAD = 0.23, 0.18


class _Errand(NamedTuple):
    way_m: complex
    turn_rad: float
    m_per_rad: float


class _Push(NamedTuple):
    rate: float  # of gain
    place_m: complex
    normal: complex
    force: complex  # its direction
    heading: complex  # of the fingertip ...
    length_m: float  # ... how far it goes ...
    rad_per_m: float  # ... and how the object turns meanwhile


@compiled
def push(scene: Scene, memory: Any, way_m: complex, turn_rad: float, m_per_rad: float) -> Move:
    errand, height_m = _Errand(way_m, turn_rad, m_per_rad), min(0.017, 0.008 + 0.15 * scene.top_m)
    gyration_m2 = 0.0
    for reach_m in scene.reach_m:
        gyration_m2 += (GYRATION_SHARE * reach_m) ** 2 / WAY_COUNT
    best = _best_push(scene, memory, errand, height_m, gyration_m2)
    normal, off_m = best.normal, scene.tip_m - best.place_m
    gap_m, aside_m = dot(off_m, normal) - FINGER_RADIUS_M, cross(normal, off_m)
    memory.push_aim_m = best.place_m + SPACING_M * normal
    _mind_progress(memory, _left(errand, 0j, 0.0), abs(aside_m) < 0.03 and scene.tip_height_m < height_m + 0.03)

    lean_rad, waiting_m = LEAN_RAD * ramp(scene.top_m, 0.035, 0.05), waiting_height_m(scene, height_m, normal)
    touches = gap_m < TOUCH_M
    is_level = scene.tip_height_m < height_m + min(0.014, 0.3 * scene.top_m) and waiting_m < height_m + 0.015
    if not (is_level and gap_m > -0.035 and abs(aside_m) < 0.009 + 0.005 * touches + 0.5 * max(0.0, gap_m - 0.01)):
        return travel(scene, best.place_m + normal * (FINGER_RADIUS_M + STANDOFF_M), waiting_m, normal, lean_rad)

    rolls = _rolling(scene)  # and so needs little force, and goes on by itself
    stride_m = min(0.021 * (1 - 0.45 * rolls), max(0.003, 0.68 * best.length_m))
    if touches:
        share, stride_m = 1.0, stride_m + 0.0006 * max(0.0, memory.idle_steps - 4)
    else:
        share, stride_m = 0.25 * ramp(gap_m, 0.008, 0.002), min(0.72 * stride_m, 0.012)
    closing_m = min(0.02, 0.6 * max(0.0, gap_m)) + stride_m * (1 - share)
    level_m = stride_m * share * best.heading - normal * (closing_m + 0.6j * aside_m)
    drag_n = 1.25 * scene.weight_n * scene.table_friction / math.sqrt(1 + 3 * gyration_m2 * best.rad_per_m**2)
    drag_n *= 1 - 0.7 * rolls
    # A flat fingertip resists a turn, unless it turns first.
    facing = normal * (1 + 1j * LEAD_RAD * max(-1.0, min(1.0, best.rad_per_m / 8)))
    return Move(level_m, height_m - scene.tip_height_m, share * drag_n * best.force, 0.0, facing, lean_rad, 1.0, True)


@compiled
def _rolling(scene: Scene) -> float:
    return dot(scene.axis, scene.axis) * (abs(scene.axis_height) < 0.5)


@compiled
def _left(errand: _Errand, shift_m: complex, turn_rad: float) -> float:
    """Concave, so that finishing counts for more than beginning."""
    far_m = max(length(errand.way_m - shift_m) - NEAR_ENOUGH_M, 0.0)
    return math.pow(far_m + errand.m_per_rad * abs(errand.turn_rad - turn_rad) + 0.003, 0.77)


@compiled
def _mind_progress(memory: Any, left: float, is_near: bool) -> None:
    if not -PROGRESS < left - memory.least_left < SETBACK:
        memory.least_left, memory.idle_steps = left, 0.0
    memory.idle_steps += 1.0 if is_near else 0.3
    if memory.idle_steps > PATIENCE_STEPS:
        memory.least_left, memory.idle_steps, memory.shunned_m = left, 0.0, memory.push_aim_m


@compiled
def _best_push(scene: Scene, memory: Any, errand: _Errand, height_m: float, gyration_m2: float) -> _Push:
    best, left = _Push(-1e9, 0j, 1 + 0j, 0j, 0j, 0.0, 0.0), _left(errand, 0j, 0.0)
    step_rad, rolling = CONE_SHARE * math.atan(scene.finger_friction) / 2, _rolling(scene)
    room_m = min(table_room_m(scene.place_m), ROOM_M + ROLLING_ROOM_M * rolling)
    for way in range(WAY_COUNT):
        corner_m = scene.corners_m[way]
        side = scene.corners_m[(way + 1) % WAY_COUNT] - corner_m
        side_m = length(side)
        if side_m < 0.002:
            continue
        side *= 1 / side_m
        normal, count, tip_along_m = -1j * side, int(side_m / SPACING_M) + 1, dot(scene.tip_m - corner_m, side)
        for number in range(count):
            along_m = min((number + 1) * side_m / count, max(number * side_m / count, tip_along_m))
            along_m = min(side_m - INSET_M, max(INSET_M, along_m)) if side_m > 0.02 else along_m
            place_m = corner_m + along_m * side
            if side_m > 0.03 and _is_hollow(scene, place_m):
                continue
            reaching_s = _reaching_s(scene, memory, place_m, normal, abs(tip_along_m - along_m))
            for slant in range(-2, 3):
                force = -normal * cmath.rect(1.0, slant * step_rad)
                ahead = (way + WAY_COUNT // 2 + int(slant * step_rad * WAY_COUNT / math.tau)) % WAY_COUNT
                tipping = ramp(scene.table_friction * height_m / max(0.002, scene.foot_m[ahead]), 0.43, 1.03)
                spin = cross(place_m, force) / gyration_m2
                drift = force - scene.axis * (ROLLING_SHARE * dot(force, scene.axis) * (rolling > 0))
                tip_drift = drift + 1j * spin * place_m
                pace, nearest = length(tip_drift), dot(drift, errand.way_m) / dot(drift, drift)
                for wanted in (errand.turn_rad / (spin + 1e-9), nearest, nearest / 2, 0.03 / pace):
                    amount = min(wanted, LONGEST_ARC_RAD / (abs(spin) + 1e-9), LONGEST_ARC_M)
                    if amount <= 0:
                        continue
                    gain = left - _left_after(scene, errand, amount * drift, amount * spin, room_m)
                    seconds = BEGIN_S + reaching_s + TIPPING_S * tipping + amount * pace / PUSH_M_PER_S
                    rate = gain / seconds * (1 - 0.05 * abs(slant))
                    if rate > best.rate:
                        best = _Push(rate, place_m, normal, force, tip_drift * (1 / pace), amount * pace, spin / pace)
    return best


@compiled
def _left_after(scene: Scene, errand: _Errand, straight_m: complex, turn_rad: float, room_m: float) -> float:
    half_rad = turn_rad / 2
    sinc = 1 - half_rad**2 / 6
    chord_m = straight_m * sinc * complex(1 - half_rad**2 / 2, half_rad * sinc)
    least_m = min(table_room_m(scene.place_m + chord_m), table_room_m(scene.place_m + 0.25 * (straight_m + chord_m)))
    return float(_left(errand, chord_m, turn_rad) + PER_LOST_ROOM_M * max(0.0, room_m - least_m))


@compiled
def _is_hollow(scene: Scene, place_m: complex) -> bool:
    xs, ys, x, y = scene.points_m[0], scene.points_m[1], np.float32(place_m.real), np.float32(place_m.imag)
    near = 0
    for point in range(len(xs)):
        near += (xs[point] - x) ** 2 + (ys[point] - y) ** 2 < np.float32(HOLLOW_M**2)
    return near == 0


@compiled
def _reaching_s(scene: Scene, memory: Any, place_m: complex, normal: complex, aside_m: float) -> float:
    aim_m = place_m + SPACING_M * normal
    far_m = length(aim_m - scene.tip_m)
    seconds = far_m / TRAVEL_M_PER_S + SIDESTEP_S * ramp(aside_m, 0.003, 0.012)
    seconds += CHANGE_S * scene.loyalty * ramp(length(aim_m - memory.push_aim_m), 0.015, 0.03)
    seconds += SHUNNED_S * ramp(length(aim_m - memory.shunned_m), 0.035, 0.02)
    if far_m > 0.015:
        climb_m = max(0.0, scene.top_m + 0.02 - scene.tip_height_m)
        over_s = OVER_S * climb_m / (scene.top_m + 0.02) + (climb_m + scene.top_m) / TRAVEL_M_PER_S
        seconds += over_s * ramp(passing_gap_m(scene, place_m + normal * (FINGER_RADIUS_M + STANDOFF_M)), 0.008, 0.0)
    return float(seconds)
