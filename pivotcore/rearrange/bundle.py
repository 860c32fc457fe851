"""A `rearrange` student for a program of one's own, a step at a time."""

from collections.abc import Sequence

import numpy as np

from pivotcore.hardware.interfaces import Springs
from pivotcore.learning.torch_state import one_thread
from pivotcore.rearrange.batches import take_rows
from pivotcore.rearrange.interfaces import Glimpses, Observation, springs_for
from pivotcore.rearrange.kinematics import arm_at
from pivotcore.rearrange.student import Student, warmed_controller
from pivotcore.runtime import random_stream
from pivotcore.specs.errors import InputError
from pivotcore.trials.interfaces import Floats


class RearrangeBundle:
    """Everything is in the Panda's base frame, with the table at z = 0."""

    def __init__(self, student: Student) -> None:
        if student.config.track == "known-state":
            raise InputError("a student of the known-state track needs the object's true pose")
        self.task, self._controller = student.task, warmed_controller(student)
        self._glimpses: Glimpses | None = None

    def reset(self, goal_motion: Floats) -> None:
        """Begin an episode. The 4 x 4 motion takes the object from where it now lies to its goal."""
        motion = _checked("goal_motion", goal_motion, (4, 4))
        is_rigid = np.allclose(motion[:3, :3] @ motion[:3, :3].T, np.eye(3), atol=1e-3) and np.linalg.det(motion) > 0
        if not (is_rigid and np.allclose(motion[3], (0, 0, 0, 1), atol=1e-6)):
            raise InputError("goal_motion: must be a rotation, with a translation in its last column")
        self._glimpses = Glimpses(motion, random_stream(0, "bundle"))
        self._controller.reset(1)

    def act(
        self,
        joints_rad: Sequence[float],
        speeds_rad_per_s: Sequence[float],
        points_m: Floats,
        camera_m: Sequence[float],
    ) -> tuple[Springs, bool]:
        """One control step, from the object's points and the camera's position: the springs of the seven joints, and
        whether it has finished."""
        if self._glimpses is None:
            raise InputError("reset: give the goal before the first step")
        cloud_m = _checked("points_m", points_m, (len(points_m), 3))
        sight = self._glimpses.sight_of(cloud_m, _checked("camera_m", camera_m, (3,)))
        arm, speeds = arm_at(_checked("joints_rad", joints_rad, (7,))[None]), _checked("speeds", speeds_rad_per_s, (7,))
        with one_thread():
            command = self._controller.act(Observation(arm, speeds[None], sight=sight), np.ones(1, bool))
        command.residual[command.stop] = 0
        return take_rows(springs_for(command, arm, self.task.robot), 0), bool(command.stop[0])


def _checked(name: str, values: Floats | Sequence[float], shape: tuple[int, ...]) -> Floats:
    array = np.asarray(values, float)
    if array.shape != shape or not np.isfinite(array).all():
        raise InputError(f"{name}: needs finite numbers, in the shape {shape}")
    return array
