"""From one RGB-D frame to all that a trial needs of it."""

from dataclasses import dataclass

import numpy as np

from pivotcore.hardware.interfaces import Frame
from pivotcore.perception.camera_model import Pinhole
from pivotcore.perception.cloud import ObjectFinder
from pivotcore.perception.segmenters import Segmenter, pick_instance
from pivotcore.perception.tags import object_pose
from pivotcore.specs.calibration import CameraPose
from pivotcore.specs.cell import Cell
from pivotcore.specs.task import Task
from pivotcore.trials.interfaces import Floats, Masks


@dataclass(frozen=True)
class Percept:
    frame: Frame
    pinhole: Pinhole | None = None  # None until the camera is calibrated
    mask: Masks | None = None  # None if no object was found
    tag_pose: Floats | None = None
    table_error_m: float | None = None
    sees_tip: bool = False


class Perceiver:
    def __init__(self, cell: Cell, task: Task, pose: CameraPose, first: Frame, segmenter: Segmenter | None) -> None:
        self._spec, self._segmenter = cell.perception, segmenter
        self._pinhole = Pinhole(first.intrinsics, np.array(pose.axes), np.array(pose.position_m))
        rows, columns = first.depth_m.shape
        self._finder = ObjectFinder(self._pinhole, (rows, columns), task, cell.tool.shaft_radius_m)

    def perceive(self, frame: Frame, tip_m: Floats) -> Percept:
        finder = self._finder
        cloud = finder.cloud(frame.depth_m)
        candidates = finder.candidates(cloud, tip_m)
        found = finder.cluster(cloud, candidates)
        if self._segmenter is not None and found is not None:
            instances = self._segmenter.instances(np.ascontiguousarray(frame.colour[finder.window]), found)
            found = pick_instance(instances, candidates, cloud.known)
        return Percept(
            frame,
            self._pinhole,
            mask=None if found is None else finder.full_mask(found),
            tag_pose=object_pose(frame, self._pinhole, self._spec, finder.window),
            table_error_m=finder.table_error_m(cloud),
            sees_tip=finder.sees_tip(frame.depth_m, tip_m),
        )
