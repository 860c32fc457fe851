"""What a policy knows, in a level frame that points from the object to the fingertip. In that frame a push is the same
from every side, so it is learned once."""

from dataclasses import dataclass

import numpy as np

from pivotcore.rearrange.convex import OUTLINE_COUNT, clearances, outlines
from pivotcore.rearrange.goals import Errand, errand_between, table_margin_m
from pivotcore.rearrange.guide.advice import Advice, Guide
from pivotcore.rearrange.guide.beliefs import true_belief
from pivotcore.rearrange.interfaces import Observation
from pivotcore.rearrange.kinematics import Arm, hand_yaw_rad
from pivotcore.rearrange.poses import about_z, sizes, transposed, turned
from pivotcore.specs.rearrange import TABLE_CENTRE_M
from pivotcore.trials.interfaces import Flags, Floats, Rows

HAND_COUNT, ERRAND_COUNT = 19, 24
EMBEDDING = slice(HAND_COUNT, HAND_COUNT + OUTLINE_COUNT + 13)  # the teacher's geometry and physics
FEATURE_COUNT = EMBEDDING.stop + 14 + ERRAND_COUNT
# A teacher stops once the object lies still within this share of the tolerances.
AIM_SHARE, STILL_M_PER_S, STILL_RAD_PER_S = 0.65, 0.05, 0.5


def frame_towards(centre_m: Floats, tip_m: Floats) -> Floats:
    """The rotation that takes vectors of the base frame into the policy's."""
    return about_z(-np.arctan2(tip_m[:, 1] - centre_m[:, 1], tip_m[:, 0] - centre_m[:, 0]))


def hand_features(frame: Floats, centre_m: Floats, arm: Arm, joint_speeds_rad_per_s: Floats) -> Floats:
    tip_m, hand = turned(frame, arm.tip_m - centre_m), frame @ arm.tool[:, :3, :3]
    across_x, across_y = hand[:, 0, 1], hand[:, 1, 1]
    return np.column_stack(
        [
            tip_m[:, [0, 2]] / 0.07,
            np.tanh(arm.tip_m[:, 2] / 0.04),
            centre_m[:, 2] / 0.03 - 1,
            turned(frame, turned(arm.jacobian[:, :3], joint_speeds_rad_per_s)) / 0.15,
            hand[:, :2, 2] / 0.3,
            hand_yaw_rad(arm) / 1.5,
            across_x**2 - across_y**2,  # the hand is the same after half a turn
            2 * across_x * across_y,
            frame[:, 0, :2],
            turned(frame[:, :2, :2], TABLE_CENTRE_M - centre_m[:, :2]) / 0.12,
            np.tanh(table_margin_m(centre_m) / 0.05),
            (arm.tip_m[:, :2] - TABLE_CENTRE_M) / 0.3,
        ]
    )


def outline_features(outline_m: Floats) -> Floats:
    return np.column_stack([outline_m[:, :-2] / 0.025 - 1.5, np.abs(outline_m[:, -2:]) / 0.025 - 1.2])


def errand_features(frame: Floats, errand: Errand) -> Floats:
    translation_m, vector_rad = turned(frame, errand.translation_m), turned(frame, errand.rotation_vector_rad)
    return np.column_stack(
        [
            translation_m / (0.12, 0.12, 0.02),
            np.tanh(translation_m[:, :2] / 0.04),
            np.tanh(errand.distance_m / 0.08),
            (frame @ errand.rotation @ transposed(frame)).reshape(-1, 9),
            vector_rad / 1.5,
            np.tanh(vector_rad / 0.25),
            errand.angle_rad / 1.5,
            errand.tilt_rad / 1.5,
            np.tanh(errand.tilt_rad / 0.3),
        ]
    )


@dataclass
class Insight:
    """A teacher's view of the true state."""

    features: Floats  # those of the errand come last, but for those of any advice
    frame: Floats
    errand: Errand
    reach_m: Floats  # from the fingertip to the object's centre
    aside_m: Floats  # the level part of that
    is_still: Flags
    pose: Floats
    axis: Floats
    force_n: Floats
    advice: Advice | None = None

    @property
    def is_finished(self) -> Flags:
        return self.is_still & self.errand.is_done(AIM_SHARE)


def insight_into(observation: Observation, guide: Guide | None = None, rows: Rows | slice = slice(None)) -> Insight:
    """`rows` are those of the guide's episodes that the observation holds."""
    truth, arm = observation.truth, observation.arm
    if truth is None:
        raise ValueError("A teacher needs the true state")
    bodies, centre_m, rotation = truth.bodies, truth.pose[:, :3, 3], truth.pose[:, :3, :3]
    shapes, shape, radius_m = bodies.set, bodies.shape, bodies.radius_m[:, None]
    frame, errand = frame_towards(centre_m, arm.tip_m), errand_between(truth.pose, bodies.goal, bodies.axis)
    in_frame = frame @ rotation
    nearest = clearances(shapes.solids, shape, turned(transposed(rotation), arm.tip_m - centre_m) / radius_m)
    clearance_m, axis = nearest[:, 3] * bodies.radius_m, turned(in_frame, bodies.axis)
    advice = guide.advise(true_belief(truth), arm, rows) if guide else None
    features = np.column_stack(
        [
            hand_features(frame, centre_m, arm, observation.joint_speeds_rad_per_s),
            outline_features(outlines(shapes.hulls[shape], shapes.hull_counts[shape], in_frame) * radius_m),
            turned(in_frame, shapes.mass_centres[shape]) * radius_m / 0.015,
            2 * axis[:, [0, 1, 2, 0, 0, 1]] * axis[:, [0, 1, 2, 1, 2, 2]],  # either end is the same
            (bodies.physics - (0.3, 0.575, 0.925, 0.1)) / (0.2, 0.25, 0.25, 0.2),
            turned(in_frame, nearest[:, :3]),
            np.tanh(clearance_m / 0.03) * 2 - 1,
            np.tanh(turned(frame, truth.velocity[:, :3]) / 0.15),
            np.tanh(turned(frame, truth.velocity[:, 3:]) / 2),
            np.tanh(turned(frame, truth.force_n) / 5),
            np.log1p(sizes(truth.force_n)) / 2,
            errand_features(frame, errand),
            *([advice.features(frame)] if advice else []),
        ]
    ).clip(-5, 5)
    is_still = (sizes(truth.velocity[:, :3]) < STILL_M_PER_S) & (sizes(truth.velocity[:, 3:]) < STILL_RAD_PER_S)
    return Insight(
        features.astype(np.float32),
        frame,
        errand,
        sizes(arm.tip_m - centre_m),
        sizes((arm.tip_m - centre_m)[:, :2]),
        is_still,
        truth.pose,
        bodies.axis,
        sizes(truth.force_n),
        advice,
    )
