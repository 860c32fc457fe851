"""A controller, a plant and their sensors, set up to run numbered evaluation episodes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from pivotcore.learning.policy import Policy, TeacherController
from pivotcore.perception.views import View
from pivotcore.runtime import random_stream
from pivotcore.simulation.drawn_camera import DrawnCamera
from pivotcore.simulation.episodes import fast_episodes
from pivotcore.simulation.sensors import SimulatedSensors
from pivotcore.specs.configs.evaluation import Assumable, ControllerName, EvaluationConfig
from pivotcore.specs.task import Task
from pivotcore.specs.world import draw_world
from pivotcore.trials.interfaces import PROPERTIES, Controller
from pivotcore.trials.loop import Trace, run_episodes


def load_controller(
    name: ControllerName, trained_on: Task, inputs: Mapping[str, Path], deadline_s: float | None = None
) -> tuple[Controller, View | None]:
    """The controller, and the view it needs if it uses a camera. torch and the solvers load only when needed."""
    if name == "teacher":
        return TeacherController(Policy.load(inputs["teacher"])), None
    if name == "mpc":
        from pivotcore.planning.mpc import MpcController

        return MpcController(trained_on, deadline_s), None
    import torch

    from pivotcore.learning.student_folder import load_student

    torch.set_num_threads(1)  # one frame is too little work to share
    return load_student(inputs["student"])[1:]


class Bench:
    """An episode's world depends only on the seed and its number, so all controllers and plants meet the same ones."""

    def __init__(self, task: Task, trained_on: Task, config: EvaluationConfig, inputs: Mapping[str, Path]) -> None:
        self._task, self._trained_on, self._config = task, trained_on, config
        self.controller_name = config.controller
        self._controller, self._view = load_controller(config.controller, trained_on, inputs)
        self._assumed = {PROPERTIES[get_args(Assumable).index(key)]: value for key, value in config.assume.items()}
        if config.plant == "arm":
            from pivotcore.simulation.arm_plant import ArmPlant
            from pivotcore.simulation.rendered_camera import RenderedCamera

            self._arm = ArmPlant(task, 1, trained_on)
            self._arm_camera = None if self._view is None else RenderedCamera(task.camera, self._view, self._arm)

    def run(self, numbers: Sequence[int]) -> list[Trace]:
        """The arm plant takes one number at a time."""
        task, seed = self._task, self._config.seed
        worlds = [draw_world(task, random_stream(seed, "evaluation world", n), self._trained_on) for n in numbers]
        rng = random_stream(seed, "evaluation noise", numbers[0])
        if self._config.plant == "arm":
            sensors = SimulatedSensors(task, 1, rng, self._arm_camera, self._assumed)
            return run_episodes(task, worlds, self._arm, sensors, self._controller)
        camera = None if self._view is None else DrawnCamera(task.camera, self._view, len(worlds), rng)
        return fast_episodes(task, worlds, self._controller, rng, camera, self._assumed)
