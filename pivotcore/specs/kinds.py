"""The kinds of run. Each is a typed config plus the `run` function of `pivotcore.stages.<name>`."""

from dataclasses import dataclass

from pivotcore.specs.configs.base import RunConfig
from pivotcore.specs.configs.demos import DemosConfig
from pivotcore.specs.configs.evaluation import EvaluationConfig
from pivotcore.specs.configs.student import StudentConfig
from pivotcore.specs.configs.teacher import TeacherConfig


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


# In pipeline order.
KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "demos",
            "Plans by contact-implicit trajectory optimisation",
            DemosConfig,
            step_label="draws",
            curves=(Curve("feasible_share", "Feasible draws (share)"),),
        ),
        Kind(
            "teacher",
            "SAC with privileged observations, guided by the plans",
            TeacherConfig,
            inputs=("demos",),
            step_label="environment steps",
            curves=(
                Curve("clean_success", "Clean success on the fast plant (share)"),
                Curve("peak_force_p95_n", "Peak force, 95th percentile (N)"),
                Curve("episode_return", "Return of training episodes"),
                Curve("critic_loss", "Critic loss"),
            ),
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
        ),
        Kind(
            "evaluation",
            "Closed-loop episodes in simulation, judged by clean success",
            EvaluationConfig,
            inputs=("teacher", "student"),
            step_label="episodes",
            curves=(Curve("clean_success", "Clean success so far (share)"),),
        ),
    )
}
