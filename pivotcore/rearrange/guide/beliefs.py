"""What the guide is told of an object: the truth for a teacher, and for a student what its tracker has made out."""

from dataclasses import dataclass

import numpy as np

from pivotcore.rearrange.convex import Singles
from pivotcore.rearrange.interfaces import Truth
from pivotcore.rearrange.poses import pose_of, transposed
from pivotcore.rearrange.tracker import Tracker, levelled
from pivotcore.trials.interfaces import Floats, Rows

USUAL_PHYSICS = 0.3, 0.5, 0.9


@dataclass
class Belief:
    pose: Floats
    goal: Floats
    points_m: Singles  # on its surface, in its own frame, like the next two
    mass_centre_m: Floats
    axis: Floats  # about which it is round, or zeros
    counts: Rows  # of the points
    physics: Floats  # mass, table friction and finger friction
    blind_m: Floats  # above zero while it is hidden: how far it has been pushed unseen


def true_belief(truth: Truth) -> Belief:
    bodies, (edges, counts) = truth.bodies, truth.bodies.set.edges
    shape, radius_m = bodies.shape, bodies.radius_m[:, None]
    points_m = edges[shape] * radius_m[:, None].astype(np.float32)
    mass_centre_m = bodies.set.mass_centres[shape] * radius_m
    physics, blind_m = bodies.physics[:, :3], np.zeros(len(shape))
    return Belief(truth.pose, bodies.goal, points_m, mass_centre_m, bodies.axis, counts[shape], physics, blind_m)


def tracked_belief(tracker: Tracker, rows: Rows, goal_motion: Floats) -> Belief:
    centres_m, counts = tracker.centres_m[rows], tracker.models.sizes[rows]
    start, physics = pose_of(np.eye(3), centres_m), np.tile(USUAL_PHYSICS, (len(rows), 1))
    points_m = transposed(tracker.models.surfels[rows, :3]) - centres_m[:, None].astype(np.float32)
    # A goal that was measured may lean a little, as no object on the table can.
    goal_motion = levelled(goal_motion, np.tile(np.eye(4), (len(rows), 1, 1)), centres_m)
    pose, goal = tracker.motion[rows] @ start, goal_motion @ start
    return Belief(pose, goal, points_m, 0 * centres_m, tracker.round_axes[rows], counts, physics, tracker.blind_m[rows])
