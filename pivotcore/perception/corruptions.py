"""The faults of a real segmentation, after Appendix C.1 and Table 6 of the pivoting paper. A mask is 0 or 255."""

from typing import Any

import cv2
import numpy as np

from pivotcore.trials.interfaces import Masks

MORPHOLOGY_CHANCE = 0.7
KERNELS = [np.ones((size, size), np.uint8) for size in (3, 5, 7)]
HOLES_CHANCE, HOLE_COUNT, HOLE_RADII_PX = 0.5, 3, (3, 9)
DROPOUT_CHANCE = 0.05
FLIP_CHANCE = 0.01
EDGE_CHANCE, EDGE_POINT_CHANCE, EDGE_JITTER_PX = 0.75, 0.1, 2
ROTATION_DEG, SCALING = 2.5, 0.05
BLUR_KERNEL = (5, 5)

Image = Any  # OpenCV's own array types say nothing of the element type


def corrupt(mask: Masks, largest_shift: float, rng: np.random.Generator) -> Masks:
    """Apply every corruption, each by its chance. `largest_shift` is a share of the mask's size."""
    dropout, morphology, holes, edge = rng.random(4)
    if dropout < DROPOUT_CHANCE:
        return np.zeros_like(mask)
    image: Image = misplace(mask, largest_shift, rng)
    if morphology < MORPHOLOGY_CHANCE:
        image = erode_or_dilate(image, rng)
    if holes < HOLES_CHANCE:
        punch_holes(image, rng)
    if edge < EDGE_CHANCE:
        roughen_edge(image, rng)
    flip_pixels(image, rng)
    image = cv2.GaussianBlur(image, BLUR_KERNEL, 0)
    return np.asarray(image, dtype=np.uint8)


def misplace(image: Image, largest_shift: float, rng: np.random.Generator) -> Image:
    turn, growth, right, down = rng.uniform(-1, 1, 4)
    height, width = image.shape
    matrix: Image = cv2.getRotationMatrix2D((width / 2, height / 2), turn * ROTATION_DEG, 1 + growth * SCALING)
    matrix[:, 2] += right * largest_shift * width, down * largest_shift * height
    return cv2.warpAffine(image, matrix, (width, height), flags=cv2.INTER_NEAREST)


def erode_or_dilate(image: Image, rng: np.random.Generator) -> Image:
    operation, kernel = divmod(int(rng.integers(2 * len(KERNELS))), len(KERNELS))
    return (cv2.erode, cv2.dilate)[operation](image, KERNELS[kernel])


def punch_holes(image: Image, rng: np.random.Generator) -> None:
    left, top, width, height = cv2.boundingRect(image)
    smallest_px, largest_px = HOLE_RADII_PX
    holes = rng.random((HOLE_COUNT, 3)) * (width, height, largest_px - smallest_px + 1) + (left, top, smallest_px)
    for column, row, radius_px in holes.astype(int).tolist():
        cv2.circle(image, (column, row), radius_px, (0,), cv2.FILLED)


def roughen_edge(image: Image, rng: np.random.Generator) -> None:
    outlines, _ = cv2.findContours(image, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if outlines:
        points = np.concatenate(outlines)[:, 0]
        points = points[rng.random(len(points)) < EDGE_POINT_CHANCE]
        columns, rows = (points + rng.integers(-EDGE_JITTER_PX, EDGE_JITTER_PX + 1, points.shape)).T
        image[rows.clip(0, len(image) - 1), columns.clip(0, image.shape[1] - 1)] ^= 255


def flip_pixels(image: Image, rng: np.random.Generator) -> None:
    image.reshape(-1)[rng.integers(image.size, size=rng.binomial(image.size, FLIP_CHANCE))] ^= 255
