"""Tipping an object over an edge of its foot, by pressing on its top or lifting its back.

For each way that it might tip, a section through its centre of mass gives the contacts. The best needs least friction
from the table. In a section, the real part points that way and the imaginary part up.
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pivotcore.rearrange.guide.parts import (
    FINGER_RADIUS_M,
    TABLE_MIDDLE_M,
    WAY_COUNT,
    WAYS,
    Move,
    Scene,
    compiled,
    cross,
    dot,
    length,
    ramp,
    table_room_m,
    travel,
    waiting_height_m,
)
from pivotcore.rearrange.guide.pushing import push
from pivotcore.trials.interfaces import Floats

SECTION_HALF_WIDTH_M = 0.011
PIVOT_SLOPE = 3.2  # a point counts as this much further back for each metre of its height, so bevels are rolled over
TOP_INSET_M, BACK_INSET_M = 0.0065, 0.009
CONE_SHARE, FIRM_N = 0.9, 9.3
# The costs of a way to tip ...
PER_RAD_ASKEW, PER_RAD_TO_GO, PER_LENGTH, PER_LOST_ROOM_M, PER_RAD_TO_BALANCE, NEW_WAY = 1.9, 0.48, 1, 8, -0.22, 0.3
# ... and of a contact.
PER_FRICTION_SHARE, PER_N, PER_EXCESS_N, PER_M_AWAY, AWAY, NEW_CONTACT, BACK = 1.35, 0.016, 0.2, 4.4, 0.58, 0.3, 0.8
SAFE_FRICTION_SHARE, LEAST_CONTACT_COST, NONE = 0.53, 0.4, 1e3
# Every so often it favours other ways and contacts, so that it does not repeat one failure for ever.
WHIM_STEPS, WHIM_RAD, WAY_WHIM, BACK_WHIM = 60, 2.4, 0.43, 0.3
STANDOFF_M, TOUCH_M = 0.012, 0.005
RUN_UP_M = 0.05  # where it lacks room, the object is first pushed to this far before the middle of the table


class _Contact(NamedTuple):
    cost: float
    pivot_m: complex
    place_m: complex
    normal: complex
    force_n: complex  # that balances the weight
    friction_share: float  # of the table's, which that force needs


@compiled
def topple(scene: Scene, memory: Any, rising: Floats) -> Move:
    """`rising` is the direction that must come to point up. Of a round object, only its last part counts: how high the
    axis must point."""
    costs = np.empty(WAY_COUNT)
    for way in range(WAY_COUNT):
        costs[way] = _way_cost(scene, memory, way, rising)
    least, ahead, best = NONE, WAYS[0], _Contact(NONE, 0j, 0j, 1j, 0j, 0.0)
    section_m = np.empty(scene.points_m.shape[1], np.complex128)
    while costs.min() + LEAST_CONTACT_COST < least:
        way = int(costs.argmin())
        contact = _best_contact(scene, memory, WAYS[way], section_m)
        if costs[way] + contact.cost < least:
            least, ahead, best = costs[way] + contact.cost, WAYS[way], contact
        costs[way] = NONE
    if least >= NONE:
        return Move(0j, 0.02, 0j, 0.0, ahead, 0.0, 1.0, False)
    memory.topple_aim_m, memory.topple_height_m = ahead * best.place_m.real, best.place_m.imag
    memory.topple_way = ahead

    tip_m = complex(dot(scene.tip_m, ahead), scene.tip_height_m)
    gap_m = dot(tip_m - best.place_m, best.normal) - FINGER_RADIUS_M
    room_m = table_room_m(scene.place_m + ahead * (max(best.pivot_m.real, 0.0) + scene.top_m / 2 + 0.02))
    wanted_m = min(table_room_m(scene.place_m), 0.02 if memory.needs_room else -0.03 * (gap_m < TOUCH_M))
    run_up_m = TABLE_MIDDLE_M - RUN_UP_M * ahead - scene.place_m
    memory.needs_room = room_m < wanted_m and length(run_up_m) > 0.04
    if memory.needs_room:
        return push(scene, memory, run_up_m, 0.0, 0.02)
    return _tip_over(scene, memory, ahead, best, gap_m, cross(best.normal, tip_m - best.place_m))


@compiled
def _way_cost(scene: Scene, memory: Any, way: int, rising: Floats) -> float:
    ahead = WAYS[way]
    if scene.axis != 0 or scene.axis_height != 0:
        axis = complex(dot(scene.axis, ahead), scene.axis_height)
        askew_rad = max(0.0, abs(math.asin(rising[2])) - math.asin(min(1.0, length(axis))))
        wanted_rad, now_rad = math.asin(max(-1.0, min(1.0, rising[2] / (length(axis) + 1e-9)))), cmath.phase(axis)
        to_go_rad = min((now_rad - wanted_rad) % math.tau, (now_rad + wanted_rad - math.pi) % math.tau)
    else:
        level = complex(rising[0], rising[1])
        askew_rad = math.asin(min(1.0, abs(cross(ahead, level))))
        to_go_rad = math.atan2(-dot(level, ahead), rising[2]) % math.tau
    cost = PER_RAD_ASKEW * askew_rad + PER_RAD_TO_GO * to_go_rad
    cost += PER_LENGTH * ramp(to_go_rad, 0.8, 1.5) * scene.reach_m[way] * WAY_COUNT / scene.reach_m.sum()
    cost += PER_LOST_ROOM_M * max(0.0, -table_room_m(scene.place_m + ahead * (scene.reach_m[way] + scene.top_m / 2)))
    cost += NEW_WAY * scene.loyalty * (length(memory.topple_way) - dot(ahead, memory.topple_way))
    whims = memory.steps // WHIM_STEPS
    return float(cost + WAY_WHIM * (whims > 0) * (1 + math.sin(way * math.tau / WAY_COUNT + WHIM_RAD * whims)))


@compiled
def _best_contact(scene: Scene, memory: Any, ahead: complex, section_m: NDArray[np.complex128]) -> _Contact:
    pivot_m, count, points_m = -1 + 0j, 0, scene.points_m
    for point in range(points_m.shape[1]):
        level_m = complex(points_m[0, point], points_m[1, point])
        own_m = complex(dot(level_m, ahead), points_m[2, point])
        pivot_m = own_m if dot(own_m - pivot_m, complex(1, -PIVOT_SLOPE)) > 0 else pivot_m
        if abs(cross(ahead, level_m)) < SECTION_HALF_WIDTH_M:
            section_m[count], count = own_m, count + 1
    best, corner_m = _Contact(NONE, 0j, 0j, 1j, 0j, 0.0), 0j
    tip_m = complex(dot(scene.tip_m, ahead), scene.tip_height_m)
    for way in range(-4, 22 if count > 2 else -4, 2):  # the section's upper hull, from front to back
        last_m, corner_m = corner_m, section_m[0]
        for point in range(count):
            corner_m = section_m[point] if dot(section_m[point] - corner_m, WAYS[way]) > 0 else corner_m
        side_m = length(corner_m - last_m)
        if way == -4 or side_m < 0.004:
            continue
        side = (corner_m - last_m) * (1 / side_m)
        normal = -1j * side
        inset_m = min(side_m / 2, TOP_INSET_M if normal.real > -0.5 else BACK_INSET_M)
        nearest_m = min(side_m - 0.3 * inset_m, max(0.3 * inset_m, dot(tip_m - last_m, side)))
        for along_m in (inset_m, side_m - inset_m, nearest_m):
            place_m = last_m + along_m * side
            if normal.imag > -0.6 and (place_m + FINGER_RADIUS_M * normal).imag > 0.011:
                reaching = _reaching_cost(scene, memory, ahead, place_m, normal)
                contact = _best_force(scene, reaching, pivot_m, place_m, normal)
                best = contact if contact.cost < best.cost else best
    return best


@compiled
def _reaching_cost(scene: Scene, memory: Any, ahead: complex, place_m: complex, normal: complex) -> float:
    aim_m = place_m + FINGER_RADIUS_M * normal
    # Height counts less, as the way to a contact may first lead up.
    far_m = math.hypot(length(scene.tip_m - ahead * aim_m.real), (scene.tip_height_m - aim_m.imag) / 2)
    change_m = math.hypot(length(ahead * place_m.real - memory.topple_aim_m), place_m.imag - memory.topple_height_m)
    cost = PER_M_AWAY * min(far_m, 0.2) + AWAY * ramp(far_m, 0.008, 0.03)
    cost += NEW_CONTACT * scene.loyalty * ramp(change_m, 0.02, 0.04)
    return float(cost + (normal.real < -0.6) * (BACK + BACK_WHIM * math.sin(WHIM_RAD * (memory.steps // WHIM_STEPS))))


@compiled
def _best_force(scene: Scene, reaching: float, pivot_m: complex, place_m: complex, normal: complex) -> _Contact:
    best, step_rad = _Contact(NONE, 0j, 0j, 1j, 0j, 0.0), CONE_SHARE * math.atan(scene.finger_friction) / 3
    shared = reaching + PER_RAD_TO_BALANCE * abs(math.atan2(pivot_m.real, scene.centre_height_m))
    for slant in range(-3, 4):
        force = -normal * cmath.rect(1.0, slant * step_rad)
        lever_m = cross(force, place_m - pivot_m)
        if lever_m < 0.002:
            continue
        size_n = scene.weight_n * max(pivot_m.real, 0.001) / lever_m
        share = abs(size_n * force.real) / max(1e-3, scene.weight_n - size_n * force.imag) / scene.table_friction
        cost = shared + PER_FRICTION_SHARE * min(2.5, max(share, SAFE_FRICTION_SHARE + 0.2 * share))
        cost += PER_N * size_n + PER_EXCESS_N * max(0.0, size_n - FIRM_N) + 0.003 / lever_m
        if cost < best.cost:
            best = _Contact(cost, pivot_m, place_m, normal, size_n * force, share)
    return best


@compiled
def _tip_over(scene: Scene, memory: Any, ahead: complex, contact: _Contact, gap_m: float, along_m: float) -> Move:
    normal, touches, aside_m = contact.normal, gap_m < TOUCH_M, cross(ahead, scene.tip_m)
    facing, lean_rad = ahead if normal.real > -0.3 else -ahead, 0.5 * max(0.0, -normal.imag)
    lean_rad += 0.06 * ramp(scene.top_m - contact.place_m.imag, 0.01, 0.03)
    is_aligned = abs(along_m) < 0.0065 + 0.01 * touches + 0.3 * max(0.0, gap_m) and abs(aside_m) < 0.012 * (1 + touches)
    is_engaged = is_aligned and -0.02 < gap_m < 0.025
    if not (is_engaged and touches):
        memory.pivot_m, memory.stuck_steps = contact.pivot_m.real, 0.0
    elif abs(contact.pivot_m.real - memory.pivot_m) > 0.004:
        memory.pivot_m, memory.stuck_steps = contact.pivot_m.real, max(0.0, memory.stuck_steps - 3)
    memory.stuck_steps += 1
    if not is_engaged:
        aim_m = contact.place_m + normal * (FINGER_RADIUS_M + STANDOFF_M)
        return travel(
            scene, ahead * aim_m.real, waiting_height_m(scene, max(aim_m.imag, 0.013), ahead), facing, lean_rad
        )

    radius_m = length(contact.place_m - contact.pivot_m) + 1e-6
    outward = (contact.place_m - contact.pivot_m) * (1 / radius_m)
    onward, on_top = -1j * outward, ramp(normal.real, -0.7, -0.3)
    uphill = ramp(contact.pivot_m.real, -0.008, 0.0)  # past its balance it falls, and the finger only makes way
    stride_m = (0.005 + 0.16 * radius_m + 0.0044 * ramp(contact.friction_share, 0.5, 0.1)) * (1 - 0.3 * on_top)
    if touches:
        move_m, sideways_m = stride_m * onward, -0.27 * aside_m
        # A squeeze towards the pivot has no moment, and gives both contacts more friction.
        squeeze_n = on_top * (4 + 0.65 * scene.weight_n) * (1 - 0.27 * ramp(normal.real, 0.3, 1.0))
        force_n = (1.38 + 0.16 * on_top) * contact.force_n - normal - squeeze_n * outward
        force_n = uphill * (force_n + onward * 0.4 * min(15.0, max(0.0, memory.stuck_steps - 3)))
    else:
        move_m = (1 - uphill) * stride_m * onward - normal * (uphill * (0.6 * gap_m + 0.004) + 0.7j * along_m)
        sideways_m, force_n = -0.54 * aside_m, 0j
    level_m = ahead * complex(move_m.real, sideways_m)
    return Move(level_m, move_m.imag, ahead * force_n.real, force_n.imag, facing, lean_rad, 1.0, True)
