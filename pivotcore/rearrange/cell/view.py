"""One still look at the object: its surface, and the space that the camera saw to be empty."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from scipy.spatial import KDTree

from pivotcore.perception.camera_model import Pinhole
from pivotcore.rearrange.cell.cloud import CloudPercept, smoothed
from pivotcore.specs.errors import InputError
from pivotcore.trials.interfaces import Flags, Floats

SPACING_M = 0.004
NORMAL_NEIGHBOURS = 16
FEWEST_POINTS = 60
EMPTY_BY_M = 0.006  # nearer to a surface than this, a point may only be noisy
SILHOUETTE_PX = 5


@dataclass(frozen=True)
class View:
    points_m: Floats  # about SPACING_M apart, in no order
    normals: Floats
    pinhole: Pinhole
    empty_to_m: Any  # the depth of the nearest surface around each pixel; 0 if it is unknown

    @classmethod
    def of(cls, percept: CloudPercept) -> Self:
        assert percept.pinhole is not None
        _, cells, counts = np.unique(percept.points_m // SPACING_M, axis=0, return_inverse=True, return_counts=True)
        if len(counts) < FEWEST_POINTS:
            raise InputError("The camera sees too little of an object. Put it on the table, clear of the hand.")
        points_m = np.column_stack([np.bincount(cells.ravel(), values_m) / counts for values_m in percept.points_m.T])
        points_m = np.random.default_rng(0).permutation(points_m)
        around_m = points_m[KDTree(points_m).query(points_m, NORMAL_NEIGHBOURS)[1]]
        around_m -= around_m.mean(axis=1, keepdims=True)
        normals = np.linalg.eigh(around_m.swapaxes(1, 2) @ around_m)[1][..., 0]
        normals *= np.sign(((percept.pinhole.position_m - points_m) * normals).sum(axis=1, keepdims=True))
        empty_to_m = cv2.erode(smoothed(percept.frame.depth_m), np.ones((SILHOUETTE_PX,) * 2, np.uint8))
        return cls(points_m, normals, percept.pinhole, empty_to_m)

    @property
    def solid_m(self) -> Floats:
        """Its points and their footprint, which stands in for the sides that are hidden."""
        return np.concatenate([self.points_m, self.points_m * (1, 1, 0)])

    @property
    def middle_m(self) -> Floats:
        solid_m = self.solid_m
        return np.asarray((solid_m.min(axis=0) + solid_m.max(axis=0)) / 2)

    def rules_out(self, points_m: Floats) -> Flags:
        """Which of these points cannot be on the object: the camera saw through them, or they are in the table."""
        last = np.subtract(self.empty_to_m.shape[::-1], 1)
        columns, rows = np.moveaxis(np.rint(self.pinhole.pixels(points_m)).clip(0, last).astype(int), -1, 0)
        depths_m = (points_m - self.pinhole.position_m) @ self.pinhole.axes[2]
        return np.asarray(
            (depths_m < self.empty_to_m[rows, columns] - EMPTY_BY_M) | (points_m[..., 2] < -EMPTY_BY_M / 2)
        )
