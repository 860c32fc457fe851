"""Loading a policy that the web app gave as a zip file. Nothing in a bundle is code."""

import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pivotcore.learning.actor import POLICY_FILE
from pivotcore.learning.policy import Policy, TeacherController
from pivotcore.learning.student import ESTIMATOR_FILE
from pivotcore.learning.student_folder import load_student
from pivotcore.learning.torch_state import one_thread
from pivotcore.learning.world_action import STUDENT_FILE
from pivotcore.perception.camera_model import IMAGE_HEIGHT_PX, IMAGE_WIDTH_PX
from pivotcore.perception.views import View
from pivotcore.specs.errors import InputError
from pivotcore.specs.stored import ZIP_ERRORS
from pivotcore.specs.task import Task
from pivotcore.tensor_files import load_arrays
from pivotcore.trials.interfaces import Controller, Floats, Masks, Observation, Privileged, Sight

if TYPE_CHECKING:
    from pivotcore.rearrange.bundle import RearrangeBundle


@dataclass(frozen=True)
class Bundle:
    task: Task  # the one it was trained on
    controller: Controller
    view: View | None  # a teacher has none

    def reset(self) -> None:
        """Begin an episode."""
        self.controller.reset(1)

    def act(
        self,
        fingertip_m: Sequence[float],
        force_n: Sequence[float],
        mask: Masks | None = None,
        told: Privileged | None = None,
    ) -> tuple[Floats, bool]:
        """One control step: where to pull the fingertip, as y and z from where it is, and whether it has finished.

        A student needs the object's `mask` in the image of the task's camera. A teacher needs to be `told` the state.
        """
        for name, reading in {"fingertip_m": fingertip_m, "force_n": force_n}.items():
            if np.shape(reading) != (2,) or not np.isfinite(reading).all():
                raise InputError(f"{name}: expected two finite numbers, y and z, got {reading!r:.60}")
        observation = Observation(np.array([fingertip_m], float), np.array([force_n], float), told)
        if self.view is not None:
            if mask is None or mask.shape != (IMAGE_HEIGHT_PX, IMAGE_WIDTH_PX):
                raise InputError(f"mask: a student needs {IMAGE_HEIGHT_PX} rows of {IMAGE_WIDTH_PX} pixels")
            canvas = self.view.canvas_of(np.where(mask, 255, 0).astype(np.uint8), self.task.camera)
            observation.sight = Sight(self.view.shrink(canvas)[None], np.array([self.task.camera.position_m]))
        with one_thread():
            command = self.controller.act(observation)
        return command.offset_m[0], bool(command.stop[0])


def load_bundle(path: str | Path) -> Bundle:
    """A pivoting policy, ready for its first episode."""
    with _unpacked(path) as folder:
        if any((folder / name).exists() for name in (ESTIMATOR_FILE, STUDENT_FILE)):
            bundle = Bundle(*load_student(folder))
        else:
            policy = Policy.load(folder)
            bundle = Bundle(policy.task, TeacherController(policy), None)
    bundle.reset()
    return bundle


def load_rearrange_bundle(path: str | Path) -> "RearrangeBundle":
    from pivotcore.rearrange.bundle import RearrangeBundle  # numba and trimesh take a second to import
    from pivotcore.rearrange.student import Student

    with _unpacked(path, rearranges=True) as folder:
        if not (folder / STUDENT_FILE).exists():
            raise InputError("it holds a teacher, which needs a simulator's true state; download its student")
        return RearrangeBundle(Student.load(folder))


@contextmanager
def _unpacked(path: str | Path, rearranges: bool = False) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        try:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(folder, {POLICY_FILE, ESTIMATOR_FILE, STUDENT_FILE}.intersection(archive.namelist()))
            with_task = folder / (STUDENT_FILE if (folder / STUDENT_FILE).exists() else POLICY_FILE)
            if ((skill := load_arrays(with_task, "task")[1]["task"]["skill"]) == "rearrange") != rearranges:
                raise InputError(f"its skill is {skill}; use load_{'' if rearranges else 'rearrange_'}bundle")
            for file in folder.iterdir():  # no guard stands between a bundle and its user's robot
                if not all(np.isfinite(weights).all() for weights in load_arrays(file)[0].values()):
                    raise InputError(f"{file}: some weights are not finite")
            yield folder
        except (InputError, *ZIP_ERRORS) as error:
            raise InputError(f"{path}: not a policy bundle: {str(error).replace(f'{scratch}/', '')}") from None
