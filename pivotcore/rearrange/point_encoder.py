"""PointNet++ (Qi et al., 2017): a small network over each patch of a cloud, and another over all the patches."""

import numba
import numpy as np
import torch
from torch import Tensor, nn

from pivotcore.rearrange.convex import Singles

PATCHES, PATCH_POINTS, SAMPLED_POINTS = 16, 8, 128
PATCH_FEATURES, CLOUD_FEATURES = 13, 48
CLOUD_SCALE_M, PATCH_SCALE_M = 0.05, 0.015


@numba.njit(cache=True, nogil=True, fastmath=True)
def patches_of(clouds_m: Singles) -> Singles:
    """Centres by furthest-point sampling, each followed by its nearest points."""
    patches_m = np.empty((len(clouds_m), PATCHES, PATCH_POINTS, 3), np.float32)
    squares, to_centres = np.empty(clouds_m.shape[1], np.float32), np.empty(clouds_m.shape[1], np.float32)
    for row, cloud_m in enumerate(clouds_m):
        to_centres.fill(1e3)
        for patch in range(PATCHES):
            centre = to_centres.argmax()
            for point in range(len(cloud_m)):
                squares[point] = 0
                for axis in range(3):
                    squares[point] += (cloud_m[point, axis] - cloud_m[centre, axis]) ** 2
                to_centres[point] = min(to_centres[point], squares[point])
            for member in range(PATCH_POINTS):
                point = int(squares.argmin())
                squares[point] = 1e3
                for axis in range(3):
                    patches_m[row, patch, member, axis] = cloud_m[point, axis]
    return patches_m


class PointEncoder(nn.Module):
    """Takes the patches of several clouds for each frame, and gives their features side by side."""

    def __init__(self) -> None:
        super().__init__()
        self.local = nn.Linear(3, PATCH_FEATURES)  # a second layer for every point would double the time of learning
        self.whole = nn.Sequential(nn.Linear(PATCH_FEATURES + 3, 48), nn.ReLU(), nn.Linear(48, CLOUD_FEATURES))

    def forward(self, patches_m: Tensor) -> Tensor:
        centres_m = patches_m[..., 0, :]
        local = self.local((patches_m - centres_m[..., None, :]) / PATCH_SCALE_M).max(dim=-2).values
        whole: Tensor = self.whole(torch.cat([local, (centres_m / CLOUD_SCALE_M).to(local.dtype)], -1))
        return whole.max(dim=-2).values.flatten(1)
