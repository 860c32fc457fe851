"""The kinds of run. Each is a typed config plus the `run` function of its module in `pivotcore.stages`."""

from collections import ChainMap
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.configs.demos import DemosConfig
from pivotcore.specs.configs.envelope import EnvelopeConfig
from pivotcore.specs.configs.evaluation import EvaluationConfig
from pivotcore.specs.configs.rearrange import (
    RearrangeEvaluationConfig,
    RearrangeStudentConfig,
    RearrangeTeacherConfig,
)
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.configs.transfer import TransferConfig
from pivotcore.specs.configs.trial import TrialConfig


@dataclass(frozen=True)
class Curve:
    """A metric that a kind reports, and how to label it."""

    key: str
    label: str  # with its unit


@dataclass(frozen=True)
class Kind:
    name: str
    description: str
    config: type[RunConfig]
    inputs: tuple[str, ...] = ()  # kinds of the finished runs that it reads
    step_label: str = "steps"
    curves: tuple[Curve, ...] = ()
    common: tuple[str, ...] = ()  # the config's fields that a form shows first
    work: Callable[[Mapping[str, Any]], float] = lambda config: 1  # of a config; its time is roughly in proportion
    pace_s: float = 60  # per unit of work, roughly, on two cores; for a guess until such a run has finished
    package: str = "pivotcore.stages"

    @property
    def stage(self) -> str:
        """The module that has its `run`."""
        return f"{self.package}.{self.name}"


def _teacher_work(config: Mapping[str, Any]) -> float:
    """In steps of the default recipe, about half of whose time goes to 16 samples of updates."""
    samples_per_step = config["updates_per_step"] * config["batch_size"]
    return float((config["steps"] + config["arm_steps"]) * (1 + samples_per_step / 16) / 2 + 20 * config["arm_steps"])


def _student_work(config: Mapping[str, Any]) -> float:
    """In passes over an episode."""
    if config.get("method") == "world-action":
        return float(config["frames"] * config["reuse"] / 150)
    return float(config["episodes"] * config["rounds"] * config["epochs"])


# Of pivoting, in pipeline order. Every other skill's kinds have some of these names.
KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "demos",
            "Plans by contact-implicit trajectory optimisation",
            DemosConfig,
            step_label="draws",
            curves=(Curve("feasible_share", "Feasible draws (share)"),),
            common=("count", "model"),
            work=lambda config: config["count"],
            pace_s=0.02,
        ),
        Kind(
            "teacher",
            "SAC with privileged observations, guided by the plans",
            TeacherConfig,
            inputs=("demos",),
            step_label="environment steps",
            curves=(
                Curve("clean_success", "Clean success on the fast plant (share)"),
                Curve("success", "The paper's success (share)"),
                Curve("peak_force_p95_n", "Peak force, 95th percentile (N)"),
                Curve("episode_return", "Return of training episodes"),
                Curve("critic_loss", "Critic loss"),
            ),
            common=("steps", "reward"),
            work=_teacher_work,
            pace_s=0.0004,
        ),
        Kind(
            "student",
            "Estimates what the teacher needs from masks, force and fingertip position",
            StudentConfig,
            inputs=("teacher",),
            step_label="updates",
            curves=(
                Curve("clean_success", "Clean success on the fast plant (share)"),
                Curve("training_loss", "Training loss"),
                Curve("validation_loss", "Validation loss"),
            ),
            common=("method", "episodes", "rounds", "epochs"),
            work=_student_work,
            pace_s=0.012,
        ),
        Kind(
            "evaluation",
            "Closed-loop episodes in simulation, judged by clean success",
            EvaluationConfig,
            inputs=("teacher", "student"),
            step_label="episodes",
            curves=(Curve("clean_success", "Clean success so far (share)"),),
            common=("controller", "plant", "episodes"),
            work=lambda config: config["episodes"] + config["teacher_episodes"],
            pace_s=1.2,
        ),
    )
}
_CLEAN_SUCCESS = Curve("clean_success", "Clean success (share)")
_SUCCESS = Curve("success", "The paper's success (share)")
REARRANGE_KINDS = {
    kind.name: replace(kind, package="pivotcore.stages.rearrange")
    for kind in (
        Kind(
            "teacher",
            "Reinforcement learning with the object's true shape, pose and physics",
            RearrangeTeacherConfig,
            step_label="environment steps",
            curves=(
                _SUCCESS,
                _CLEAN_SUCCESS,
                Curve("peak_force_p95_n", "Peak force, 95th percentile (N)"),
                Curve("episode_return", "Return of training episodes"),
                Curve("critic_loss", "Critic loss"),
            ),
            common=("steps", "algorithm"),
            work=lambda config: config["steps"],
            pace_s=0.00036,
        ),
        Kind(
            "student",
            "Learns the teacher's actions from point clouds, and adapts to the object's dynamics",
            RearrangeStudentConfig,
            inputs=("teacher",),
            step_label="frames",
            curves=(
                _SUCCESS,
                _CLEAN_SUCCESS,
                Curve("imitation_loss", "Imitation loss"),
                Curve("world_loss", "World model's loss"),
                Curve("adaptation_loss", "Adaptation loss"),
            ),
            common=("frames", "track"),
            work=lambda config: config["frames"],
            pace_s=0.002,
        ),
        Kind(
            "evaluation",
            "Closed-loop episodes in simulation, by goal and by object",
            RearrangeEvaluationConfig,
            inputs=("teacher", "student"),
            step_label="episodes",
            curves=(Curve("clean_success", "Clean success so far (share)"),),
            common=("controller", "track", "episodes"),
            work=lambda config: config["episodes"] + config["teacher_episodes"] + config["unseen_episodes"],
            pace_s=0.2,
        ),
    )
}
# A trial is a run too, but only an operator starts one: it belongs to no pipeline, and cannot be launched or resumed.
TRIAL = Kind("trial", "One real-time attempt on a cell", TrialConfig)
# These are started from a finished policy or a series of trials, outside any pipeline.
TOOLS = {
    kind.name: kind
    for kind in (
        Kind("envelope", "A map of clean success over two parameters", EnvelopeConfig, step_label="cells"),
        Kind("gap", "Trials beside simulated episodes of the same controller and object", TransferConfig, pace_s=15),
        Kind("fit", "Friction, mass, stiffness and delay, estimated from trials", TransferConfig, pace_s=90),
    )
}
ALL_KINDS = ChainMap(TOOLS, {TRIAL.name: TRIAL}, KINDS)


def kinds_of(skill: str) -> dict[str, Kind]:
    """The kinds that form its pipeline, in order."""
    return REARRANGE_KINDS if skill == "rearrange" else KINDS


def kind_named(name: str, skill: str) -> Kind:
    """Also of a trial or a tool."""
    return kinds_of(skill).get(name) or ALL_KINDS[name]


def trained_kind(kinds: Collection[str]) -> str:
    """Which of a pipeline's runs has the task that was trained on. Reused plans may have an older one."""
    return "teacher" if "teacher" in kinds else next(iter(kinds))
