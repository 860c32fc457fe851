"""What a student makes of its clouds and its arm: the inputs of its network, in the frame of `features`."""

from dataclasses import dataclass

import numpy as np

from pivotcore.rearrange.batches import take_rows
from pivotcore.rearrange.convex import OUTLINE_COUNT, Singles, outlines
from pivotcore.rearrange.features import (
    ERRAND_COUNT,
    HAND_COUNT,
    errand_features,
    frame_towards,
    hand_features,
    outline_features,
)
from pivotcore.rearrange.first_sight import middles_m
from pivotcore.rearrange.goals import errand_between
from pivotcore.rearrange.guide.advice import ADVICE_COUNT, Advice, Guide
from pivotcore.rearrange.guide.beliefs import tracked_belief
from pivotcore.rearrange.interfaces import CLOUD_POINTS, Observation, Sight
from pivotcore.rearrange.point_encoder import SAMPLED_POINTS, patches_of
from pivotcore.rearrange.poses import inverse, moved, pose_of, rotation_vector_rad, sizes, transposed, turned
from pivotcore.rearrange.tracker import FEWEST_POINTS, Tracker
from pivotcore.trials.interfaces import Floats, Rows

MODEL_POINTS = 3 * SAMPLED_POINTS
TRACKED_COUNTS = OUTLINE_COUNT + 14, ERRAND_COUNT + 2 * 8  # of the object, and of its goal
UNTRACKED_COUNTS = 4, 5


def signal_counts(tracking: bool, guided: bool) -> tuple[int, ...]:
    return HAND_COUNT, *(TRACKED_COUNTS if tracking else UNTRACKED_COUNTS), *[ADVICE_COUNT + ERRAND_COUNT] * guided


@dataclass
class Impression:
    frame: Floats
    sight: Singles  # the patches of the present cloud, and of the object's model or else of the goal cloud
    signals: Floats
    advice: Advice | None


class Impressions:
    """Without tracking it has only what the paper's student has: the present cloud, and the first one moved."""

    def __init__(self, count: int, tracking: bool, guided: bool) -> None:
        self.tracker, self.guide = Tracker(count) if tracking else None, Guide(count) if guided else None
        self._first_m, self._latest_m = np.zeros((2, count, SAMPLED_POINTS, 3), np.float32)
        self.has_seen = np.zeros(count, bool)

    def take(self, observation: Observation, rows: Rows) -> Impression:
        if (sight := observation.sight) is None:
            raise ValueError("A student needs a camera")
        self._remember(sight, rows)
        arm, cloud_m, shown = take_rows(observation.arm, rows), self._latest_m[rows], sight.counts[rows] / CLOUD_POINTS
        advice = None
        if self.tracker:
            self.tracker.follow(sight, observation.arm.tip_m, rows)
            centre_m, frame, other_m, signals = _tracked(self.tracker, rows, sight.goal_motion[rows], arm.tip_m)
            if self.guide:
                belief = tracked_belief(self.tracker, rows, sight.goal_motion[rows])
                advice, errand = (
                    self.guide.advise(belief, arm, rows),
                    errand_between(belief.pose, belief.goal, belief.axis),
                )
                signals = np.hstack([signals, advice.features(frame), errand_features(frame, errand)])
        else:
            goal_cloud_m, centre_m = moved(sight.goal_motion[rows], self._first_m[rows]), middles_m(transposed(cloud_m))
            frame, goal_m = frame_towards(centre_m, arm.tip_m), middles_m(transposed(goal_cloud_m))
            other_m, way_m = (goal_cloud_m - goal_m[:, None]) @ transposed(frame), turned(frame, goal_m - centre_m)
            spread = (cloud_m @ transposed(frame)).std(axis=1) / 0.02 - 1
            signals = np.column_stack([spread, way_m / 0.12, np.tanh(way_m[:, :2] / 0.04)])
        clouds_m = np.stack([(cloud_m - centre_m[:, None]) @ transposed(frame), other_m], axis=1)
        patches_m = patches_of(np.ascontiguousarray(clouds_m, np.float32).reshape(-1, SAMPLED_POINTS, 3))
        hand = hand_features(frame, centre_m, arm, observation.joint_speeds_rad_per_s[rows])
        signals = np.column_stack([hand, shown, signals]).clip(-5, 5)
        return Impression(frame, patches_m.reshape(len(rows), 2, *patches_m.shape[1:]), signals, advice)

    def _remember(self, sight: Sight, rows: Rows) -> None:
        """While the arm hides the object, its last cloud stands in."""
        rows = rows[sight.counts[rows] >= FEWEST_POINTS]
        self._latest_m[rows] = sight.points_m[rows[:, None], np.arange(SAMPLED_POINTS) % sight.counts[rows, None]]
        new = rows[~self.has_seen[rows]]
        self._first_m[new], self.has_seen[new] = self._latest_m[new], True


def _tracked(tracker: Tracker, rows: Rows, goal_motion: Floats, tip_m: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    start = pose_of(np.eye(3), tracker.centres_m[rows])
    pose, before, goal = tracker.motion[rows] @ start, tracker.motion_before[rows] @ start, goal_motion @ start
    centre_m, each = pose[:, :3, 3], np.arange(len(rows))
    frame = frame_towards(centre_m, tip_m)
    in_frame = frame @ pose[:, :3, :3]
    chosen = np.arange(MODEL_POINTS) * tracker.models.sizes[rows, None] // MODEL_POINTS
    surfels = tracker.models.surfels[rows[:, None], :, chosen]
    model_m = surfels[..., :3] - start[:, None, :3, 3]
    to_tip_m = moved(inverse(pose), tip_m[:, None]) - model_m
    nearest = np.einsum("...i,...i->...", to_tip_m, to_tip_m).argmin(axis=1)
    gap_m, normal = to_tip_m[each, nearest], surfels[each, nearest, 3:6]
    signals = [
        outline_features(outlines(model_m, np.full(len(rows), MODEL_POINTS), in_frame)),
        turned(in_frame, normal),
        np.tanh(np.column_stack([sizes(gap_m), (gap_m * normal).sum(axis=1)]) / 0.03) * 2 - 1,
        np.tanh(turned(frame, centre_m - before[:, :3, 3]) / 0.015),
        np.tanh(turned(frame, rotation_vector_rad(pose[:, :3, :3] @ transposed(before[:, :3, :3]))) / 0.2),
        tracker.fit[rows] * 4 - 3,
        pose[:, 2, 2],  # whether it lies as it did at first
        errand_features(frame, errand_between(pose, goal, 0 * centre_m)),
    ]
    # No cloud shows how a round object has spun. So also what is left to do if it is round about either likely axis.
    for axis in (0 * centre_m + (0, 0, 1), tracker.lying_axes[rows]):
        errand = errand_between(pose, goal, axis)
        vector_rad = turned(frame, errand.rotation_vector_rad)
        signals += [
            vector_rad / 1.5,
            np.tanh(vector_rad / 0.25),
            np.tanh(errand.angle_rad / 0.2),
            errand.tilt_rad / 1.5,
        ]
    return centre_m, frame, model_m[:, ::3] @ transposed(in_frame), np.column_stack(signals)
