"""An episode of the `rearrange` skill. It is stored and listed as any other, and replays in three dimensions."""

from typing import Literal

from pydantic import BaseModel

from pivotcore.specs.episode import Recorded
from pivotcore.specs.rearrange import GOAL_DISTANCE_M, GOAL_ROTATION_RAD, TABLE_CENTRE_M, TABLE_SIZE_M

Point = tuple[float, float, float]
Pose = tuple[float, float, float, float, float, float, float]  # x, y, z in metres, then a quaternion w, x, y, z


class Piece(BaseModel):
    """A convex part. Its triangles run anticlockwise, seen from outside."""

    vertices_m: list[Point]
    triangles: list[tuple[int, int, int]]


class SpatialEpisode(Recorded):
    """Each list from `time_s` on has one entry per entry of `time_s`."""

    space: Literal["3d"] = "3d"
    pieces: list[Piece]  # of the object, in its own frame
    links: list[Piece]  # of the arm, each in its own frame
    table_centre_m: tuple[float, float] = TABLE_CENTRE_M
    table_size_m: tuple[float, float] = TABLE_SIZE_M
    goal: Pose
    goal_distance_m: float = GOAL_DISTANCE_M  # success is within these
    goal_rotation_rad: float = GOAL_ROTATION_RAD
    time_s: list[float]
    pose: list[Pose]
    link_poses: list[list[Pose]]
    distance_m: list[float]  # from the goal
    rotation_rad: list[float]
    force_n: list[float]  # of the arm on whatever it touches
    clouds_m: list[list[Point]] | None = None  # students: some of the points that they saw
    estimated_pose: list[Pose] | None = None  # students: where they believed the object to be
