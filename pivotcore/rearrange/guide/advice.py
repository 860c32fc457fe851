"""From beliefs to suggested commands, for a batch of episodes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pivotcore.rearrange.convex import Singles
from pivotcore.rearrange.goals import errand_between
from pivotcore.rearrange.guide.beliefs import Belief
from pivotcore.rearrange.guide.parts import MEMORY, STRIDE_M, WAY_COUNT, WAYS, Scene, compiled
from pivotcore.rearrange.guide.pushing import push
from pivotcore.rearrange.guide.toppling import topple
from pivotcore.rearrange.kinematics import FIRM_NM_PER_RAD, POINTING_DOWN, Arm, hand_yaw_rad
from pivotcore.rearrange.poses import (
    about_z,
    at_most,
    flattened,
    rotation_from,
    rotation_vector_rad,
    sizes,
    transposed,
    turned,
)
from pivotcore.rearrange.tracker import CLEAR_HEIGHT_M
from pivotcore.trials.interfaces import Flags, Floats, Rows

ADVICE_COUNT = 13
CORRECTION_M = 0.008  # the most that a teacher changes a suggestion by, along each axis, while at a contact
DAMPING_FACTORS = np.array([1.7] * 6 + [0.5])  # the last joint does not move the fingertip, so it may be quick
TOPPLE_RAD = 0.28  # of tilt; less is taken for rocking
ARRIVED_SHARE = 0.55  # of the tolerances
TURN_M_PER_RAD = 0.052
YAW_STEP_RAD, TURN_RAD, LAST_JOINT_RAD = 0.3, 0.2, 2.5
MOST_BLIND_M, LOOK_BACK_M, LOOK_UP_M = 0.1, 0.012, 0.027
FOOT_SLOPE, FOOT_HEIGHT_M = 6, 0.002
GRAVITY_M_PER_S2 = 9.81


@dataclass
class Advice:
    residual: Floats  # as in a command, for firm springs with DAMPING_FACTORS
    force_n: Floats
    facing: Floats
    is_toppling: Flags
    is_engaged: Flags
    has_arrived: Flags
    is_looking: Flags

    @property
    def phase(self) -> Rows:
        return np.where(self.has_arrived, 4, 2 * self.is_toppling + self.is_engaged)

    def features(self, frame: Floats) -> Floats:
        """ADVICE_COUNT of them, in a policy's frame."""
        translation, force = turned(frame, self.residual[:, :3]) / 0.02, np.tanh(turned(frame, self.force_n) / 5)
        return np.hstack([translation, force, turned(frame, self.facing)[:, :2], np.eye(5)[self.phase]])


class Guide:
    def __init__(self, count: int, loyalty: float = 1.0) -> None:
        self.memory, self._loyalty = np.zeros(count, MEMORY), loyalty

    def forget(self, rows: Rows) -> None:
        self.memory[rows] = 0

    def advise(self, belief: Belief, arm: Arm, rows: Rows | slice) -> Advice:
        """`belief` and `arm` have only those rows."""
        errand, rotation = errand_between(belief.pose, belief.goal, belief.axis), belief.pose[:, :3, :3]
        offset_m, is_round = turned(rotation, belief.mass_centre_m), belief.axis.any(axis=1, keepdims=True)
        axis, goal_axis = turned(rotation, belief.axis), turned(belief.goal[:, :3, :3], belief.axis)
        way_m = errand.translation_m + ~is_round * (turned(errand.rotation, offset_m) - offset_m)
        turn = np.where(is_round[:, 0], _level(goal_axis) * _level(axis).conj(), _level_turn(errand.rotation))
        is_toppling, memory = errand.tilt_rad > TOPPLE_RAD, self.memory[rows]
        moves = _moves(
            np.ascontiguousarray(belief.points_m),
            belief.counts,
            np.concatenate([rotation, (belief.pose[:, :3, 3] + offset_m)[:, None], belief.mass_centre_m[:, None]], 1),
            np.column_stack([axis, belief.physics, arm.tip_m, hand_yaw_rad(arm)]),
            np.column_stack([way_m[:, :2], np.angle(turn), is_toppling]),
            np.where(is_round, goal_axis, errand.rotation[:, 2]).clip(-1, 1),
            memory,
            self._loyalty,
        )
        self.memory[rows] = memory
        translation_m, force_n, facing, (lean_rad, spin_share, is_engaged) = *np.split(moves[:, :9], 3, 1), moves.T[9:]
        facing /= sizes(facing)[:, None]
        # It neither finishes nor pushes far on a guess. It lifts the hand until the camera shows the object again.
        has_arrived = errand.is_done(ARRIVED_SHARE)
        looks = belief.blind_m > MOST_BLIND_M * ~has_arrived
        away = at_most(flattened(arm.tip_m - belief.pose[:, :3, 3]), LOOK_BACK_M)
        translation_m[looks], force_n[looks], is_engaged[looks] = away[looks] + (0, 0, LOOK_UP_M), 0, 0
        has_arrived &= ~looks
        # The springs give way under the force, so the command goes further by as much.
        residual = turned(arm.jacobian, turned(transposed(arm.jacobian[:, :3]), force_n) / FIRM_NM_PER_RAD)
        residual[:, :3] += at_most(translation_m, STRIDE_M)
        residual *= STRIDE_M / np.maximum(sizes(residual[:, :3]), STRIDE_M)[:, None]
        residual[:, 3:] += _hand_turn_rad(arm, facing, lean_rad, spin_share) * ~looks[:, None]
        residual[has_arrived | (belief.counts == 0) | (looks & (arm.tip_m[:, 2] > CLEAR_HEIGHT_M))] = 0
        return Advice(
            residual, force_n, facing, is_toppling & ~memory["needs_room"], is_engaged > 0, has_arrived, looks
        )


def _level(vectors: Floats) -> Any:
    return vectors[:, 0] + 1j * vectors[:, 1]


def _level_turn(rotation: Floats) -> Any:
    return _level(rotation[:, :, 0]) - 1j * _level(rotation[:, :, 1])


def _hand_turn_rad(arm: Arm, facing: Floats, lean_rad: Floats, spin_share: Floats) -> Floats:
    yaw_rad = hand_yaw_rad(arm)
    spin_rad = (np.angle(_level(facing)) - yaw_rad + np.pi / 2) % np.pi - np.pi / 2  # it is the same after half a turn
    last_rad = arm.joints_rad[:, 6] - spin_rad
    other_way = np.abs(last_rad) > LAST_JOINT_RAD
    spin_rad[other_way] = ((spin_rad + np.pi * np.sign(last_rad)) * spin_share)[other_way]
    lean = rotation_from(np.column_stack([-facing[:, 1], facing[:, 0], 0 * yaw_rad]) * lean_rad[:, None])
    wanted = lean @ about_z(yaw_rad + spin_rad.clip(-YAW_STEP_RAD, YAW_STEP_RAD)) @ POINTING_DOWN
    return at_most(rotation_vector_rad(wanted @ transposed(arm.tool[:, :3, :3])), TURN_RAD)


@compiled
def _moves(
    points_m: Singles,
    counts: Rows,
    placings: Floats,
    facts: Floats,
    errands: Floats,
    risings: Floats,
    memory: Any,
    loyalty: float,
) -> Floats:
    moves = np.zeros((len(counts), 12))
    for row, count in enumerate(counts):
        moves[row, 6] = 1
        if count == 0:
            continue
        scene, errand = _scene(points_m[row, :count], placings[row], facts[row], loyalty), errands[row]
        memory[row].steps += 1
        if errand[3]:
            move = topple(scene, memory[row], risings[row])
        else:
            m_per_rad = TURN_M_PER_RAD * (abs(scene.axis_height) < 0.9)
            move = push(scene, memory[row], complex(errand[0], errand[1]), errand[2], m_per_rad)
        own = moves[row]
        own[0], own[1], own[2] = move.level_m.real, move.level_m.imag, move.up_m
        own[3], own[4], own[5] = move.level_n.real, move.level_n.imag, move.up_n
        own[6], own[7] = move.facing.real, move.facing.imag
        own[9], own[10], own[11] = move.lean_rad, move.spin_share, move.is_engaged
    return moves


@compiled
def _scene(own_m: Singles, placing: Floats, facts: Floats, loyalty: float) -> Scene:
    """`placing` has the rotation, and then the centre of mass in the base frame and in the object's."""
    points_m, centre_m = np.zeros((3, len(own_m)), np.float32), placing[3]
    for axis in range(3):
        for point in range(len(own_m)):
            total_m = centre_m[2] if axis == 2 else 0.0
            for other in range(3):
                total_m += placing[axis, other] * (own_m[point, other] - placing[4, other])
            points_m[axis, point] = total_m
    xs, ys, zs = points_m[0], points_m[1], points_m[2]
    corners_m, reach_m, foot_m = np.empty(WAY_COUNT, np.complex128), np.empty(WAY_COUNT), np.empty(WAY_COUNT)
    for way in range(WAY_COUNT):
        furthest, most_m, most_foot_m = 0, -1.0, -1.0
        for point in range(len(xs)):
            along_m = xs[point] * WAYS[way].real + ys[point] * WAYS[way].imag
            most_foot_m = max(most_foot_m, along_m - FOOT_SLOPE * max(0.0, zs[point] - FOOT_HEIGHT_M))
            if along_m > most_m:
                furthest, most_m = point, along_m
        corners_m[way], reach_m[way], foot_m[way] = complex(xs[furthest], ys[furthest]), most_m, most_foot_m
    place_m = complex(centre_m[0], centre_m[1])
    return Scene(
        points_m,
        corners_m,
        reach_m,
        foot_m,
        top_m=zs.max() + 0.0,
        place_m=place_m,
        centre_height_m=centre_m[2],
        axis=complex(facts[0], facts[1]),
        axis_height=facts[2],
        weight_n=GRAVITY_M_PER_S2 * facts[3],
        table_friction=facts[4],
        finger_friction=facts[5],
        tip_m=complex(facts[6], facts[7]) - place_m,
        tip_height_m=facts[8],
        hand_yaw_rad=facts[9],
        loyalty=loyalty,
    )
