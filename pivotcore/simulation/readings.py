"""From each physics step's sensor data to the state after a control step."""

import numpy as np

from pivotcore.simulation.scene import FORCE, ROBOT_CONTACTS, TIP_CONTACTS, TIP_ON_BOX
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.trials.interfaces import Floats, PlantState
from pivotcore.trials.judge import PEAK_WINDOW_S


def plant_state(pose: Floats, sideways_m: Floats, fingertip_m: Floats, sensors: Floats) -> PlantState:
    """`sensors` is (rows, physics steps, columns), with the finger's force on its surroundings in the world frame."""
    force_n = sensors[..., FORCE]
    size_n = np.sqrt(np.einsum("rsi,rsi->rs", force_n, force_n))
    window = round(PEAK_WINDOW_S / CONTROL_PERIOD_S * size_n.shape[1])
    return PlantState(
        pose=pose,
        sideways_m=sideways_m,
        fingertip_m=fingertip_m,
        force_n=force_n[..., 1:].mean(axis=1),
        mean_force_n=size_n.mean(axis=1),
        peak_10ms_force_n=np.lib.stride_tricks.sliding_window_view(size_n, window, axis=1).mean(axis=2).max(axis=1),
        tip_touching=sensors[..., TIP_ON_BOX].any(axis=1),
        stray_contact=(sensors[..., ROBOT_CONTACTS] > sensors[..., TIP_CONTACTS]).any(axis=1),
    )
