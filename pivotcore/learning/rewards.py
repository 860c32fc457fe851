"""The rewards of the pivoting paper's equations 2 to 4: as printed, and corrected so that stalling does not pay."""

from dataclasses import dataclass

import numpy as np

from pivotcore.geometry import lengths
from pivotcore.learning.guide import Reference
from pivotcore.specs.configs.teacher import TeacherConfig
from pivotcore.specs.task import GOAL_ANGLE_RAD, TIP_RADIUS_M, Task
from pivotcore.trials.interfaces import Flags, Floats, PlantState
from pivotcore.trials.judge import at_goal, left_plane, over_force_limit

# Table 4's alpha 1 to 8, and Appendix B.2's penalty.
LINEAR, QUADRATIC, SUCCESS, SMOOTHNESS, KINEMATIC_PATH, DYNAMIC_PATH, DIRECTION, CONTACT = (
    1, 0.075, 10, -1, -50, -50, -0.005, 5
)  # fmt: skip
LEFT_PLANE_PENALTY = -100

GAIN_PER_RAD = 4.0
GAIN_PER_RAD2 = 0.5
FINISH_BONUS = 2.0
FAULT_COST = 1.0
PATH_COST_PER_M = 1.0
DIRECTION_COST_PER_RAD = 0.01
CONTACT_COST = 0.02
ROUGHNESS_COST = 0.02
SCRAPING_COST = 0.05
FORCE_COST = 0.7  # at the limit. A cost on every newton would teach the finger never to touch
FREE_FORCE_SHARE = 0.35
AUDIBLE_FORCE_N = 0.5  # a planned force this small has no direction that a sensor could follow


@dataclass
class Transition:
    angle_before_rad: Floats
    state: PlantState
    action_change: Floats
    contacts: Floats  # the true ones
    stopping: Flags
    reference: Reference | None  # none for the vanilla reward


def printed_reward(task: Task, config: TeacherConfig, step: Transition) -> tuple[Floats, Flags]:
    """The reward, and whether the episode ends, exactly as in the paper."""
    error_rad = np.abs(GOAL_ANGLE_RAD - step.state.pose[:, 2])
    success, lost = at_goal(step.state), left_plane(step.state)
    reward = (
        config.linear_progress * LINEAR * (np.pi / 2 - error_rad)
        + config.quadratic_progress * QUADRATIC * error_rad**2
        + SUCCESS * success
        + SMOOTHNESS * lengths(step.action_change) ** 2
        + LEFT_PLANE_PENALTY * lost
    )
    if step.reference is not None:
        path_weight = DYNAMIC_PATH if config.reward == "dynamics" else KINEMATIC_PATH
        reward += path_weight * lengths(step.state.fingertip_m - step.reference.fingertip_m) ** 2
        if config.reward == "dynamics":
            reward += DIRECTION * _angle_between_rad(step.state.force_n, step.reference.force_n)
            reward += CONTACT * _has_planned_contacts(step.contacts, step.reference)
    return reward, success | lost


def corrected_reward(task: Task, config: TeacherConfig, step: Transition) -> tuple[Floats, Flags]:
    """Progress is paid once, as a difference; leaving the plan costs; and the episode ends as clean success would."""

    def potential(angle_rad: Floats) -> Floats:
        gained_rad = np.maximum(GOAL_ANGLE_RAD - np.abs(GOAL_ANGLE_RAD - angle_rad), 0)
        linear, quadratic = GAIN_PER_RAD * gained_rad, GAIN_PER_RAD2 * gained_rad**2
        return np.asarray(config.linear_progress * linear + config.quadratic_progress * quadratic)

    state = step.state
    fault = over_force_limit(task, state) | state.stray_contact | left_plane(state)
    excess = np.clip((state.mean_force_n / task.limits.force_n - FREE_FORCE_SHARE) / (1 - FREE_FORCE_SHARE), 0, 1)
    reward = (
        potential(state.pose[:, 2])
        - potential(step.angle_before_rad)
        + FINISH_BONUS * (step.stopping & ~fault)
        - FAULT_COST * fault
        - FORCE_COST * excess**2
        - ROUGHNESS_COST * lengths(step.action_change) ** 2
        - SCRAPING_COST * (state.fingertip_m[:, 1] < TIP_RADIUS_M + 0.001)
    )
    if step.reference is not None:
        reward -= PATH_COST_PER_M * lengths(state.fingertip_m - step.reference.fingertip_m)
        if config.reward == "dynamics":
            fade = np.minimum(lengths(step.reference.force_n) / AUDIBLE_FORCE_N, 1)
            reward -= DIRECTION_COST_PER_RAD * fade * _angle_between_rad(state.force_n, step.reference.force_n)
            reward -= CONTACT_COST * ~_has_planned_contacts(step.contacts, step.reference)
    return reward, fault | step.stopping


REWARD_FORMS = {"printed": printed_reward, "corrected": corrected_reward}


def _angle_between_rad(first: Floats, second: Floats) -> Floats:
    """A right angle if either force is zero, so that not touching is never better than pushing askew."""
    cosine = (first * second).sum(axis=1) / np.maximum(lengths(first) * lengths(second), 1e-9)
    return np.asarray(np.arccos(cosine.clip(-1, 1)))


def _has_planned_contacts(contacts: Floats, reference: Reference) -> Flags:
    return np.asarray((contacts[:, :2] >= reference.contacts).all(axis=1))
