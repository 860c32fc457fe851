"""The lookups phi and psi of the pivoting paper's equations 3 and 4: what a plan does at the box's present angle."""

from dataclasses import dataclass

import numpy as np

from pivotcore.geometry import rotate, to_box_frame
from pivotcore.planning.plans import PlanSet
from pivotcore.specs.task import GOAL_ANGLE_RAD, TIP_RADIUS_M
from pivotcore.trials.interfaces import Floats, Rows

ANGLES = 91


@dataclass
class Reference:
    fingertip_m: Floats
    force_n: Floats
    contacts: Floats  # with the table and the barrier


class Guide:
    """Follows, for each row, the plan whose world is most like its own, stretched to its box and scaled to its mass."""

    def __init__(self, plans: PlanSet, count: int) -> None:
        angles_rad = np.linspace(0, GOAL_ANGLE_RAD, ANGLES)
        steps = np.array([np.abs(pose[:, 2, None] - angles_rad).argmin(axis=0) for pose in plans.pose])
        nearest = np.arange(len(plans))[:, None], steps
        tip_m = to_box_frame(plans.fingertip_m[nearest], plans.pose[nearest])
        self._tip_share = tip_m / _tip_reach_m(plans.properties)[:, None]
        self._force_n_per_kg = plans.force_n[nearest] / plans.properties[:, 3, None, None]
        self._contacts = plans.contacts[nearest]
        self._likeness_scale = _statics_of(plans.properties).std(axis=0) + 1e-6
        self._plan_statics = _statics_of(plans.properties) / self._likeness_scale
        self._plan_of_row = np.zeros(count, dtype=int)

    def reset(self, rows: Rows, properties: Floats) -> None:
        differences = self._plan_statics - (_statics_of(properties) / self._likeness_scale)[:, None]
        self._plan_of_row[rows] = np.square(differences).sum(axis=2).argmin(axis=1)

    def reference(self, pose: Floats, properties: Floats) -> Reference:
        angle = np.rint(pose[:, 2] / GOAL_ANGLE_RAD * (ANGLES - 1)).astype(int).clip(0, ANGLES - 1)
        at = self._plan_of_row, angle
        return Reference(
            fingertip_m=pose[:, :2] + rotate(self._tip_share[at] * _tip_reach_m(properties), pose[:, 2]),
            force_n=self._force_n_per_kg[at] * properties[:, 3:4],
            contacts=self._contacts[at],
        )


def _tip_reach_m(properties: Floats) -> Floats:
    return properties[:, :2] / 2 + TIP_RADIUS_M


def _statics_of(properties: Floats) -> Floats:
    """A quasi-static plan depends on the box's shape and the frictions, not on its scale or mass."""
    return np.column_stack([properties[:, 1] / properties[:, 0], properties[:, 4:]])
