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


class Pace:
    """When each action of a trial is due, and how long each took."""

    def __init__(self) -> None:
        self.due_s = sleep_to_phase(ACT_PHASE_S)
        self.loop_times_s: list[float] = []

    def note_action(self) -> tuple[int, float, float]:
        """Its number, when it was due, and the time since."""
        self.loop_times_s.append(time.monotonic() - self.due_s)
        return len(self.loop_times_s) - 1, self.due_s, self.loop_times_s[-1]

    def wait(self) -> None:
        self.due_s += CONTROL_PERIOD_S
        if time.monotonic() > self.due_s:  # it is late, and hurrying through several steps would be worse
            self.due_s = sleep_to_phase(ACT_PHASE_S)
        time.sleep(max(0.0, self.due_s - time.monotonic()))
