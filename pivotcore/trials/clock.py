"""One grid of control periods, on which the camera's thread and the control loop keep their places."""

import time

from pivotcore.specs.task import CONTROL_PERIOD_S

# A frame is taken at the start of each period, and its mask is ready when the controller acts.
LOOK_PHASE_S, ACT_PHASE_S = 0.0, 0.055


def sleep_to_phase(phase_s: float) -> float:
    """Until this place in a period comes round, and return that time."""
    now_s = time.monotonic()
    wait_s = (phase_s - now_s) % CONTROL_PERIOD_S
    time.sleep(wait_s)
    return now_s + wait_s
