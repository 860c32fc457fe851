"""An open cell under a console: it obeys orders that are fresh, and reports what happens."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from pivotcore.specs.configs.trial import RECORDING_FILE
from pivotcore.specs.console import (
    CALIBRATION_STEPS,
    GOAL_STEPS,
    MOVES,
    Calibrated,
    Live,
    Note,
    Order,
    Report,
    TrialEnded,
)
from pivotcore.specs.episode import write_episodes
from pivotcore.specs.errors import InputError
from pivotcore.specs.job import Job
from pivotcore.specs.stops import Cause, Stop
from pivotcore.specs.task import CONTROL_PERIOD_S
from pivotcore.stages.execute import execute
from pivotcore.trials.base_operating import BaseOperating
from pivotcore.trials.interlock import Status
from pivotcore.trials.trial_log import BaseStep

ORDER_LIFETIME_S = 2.0

logger = logging.getLogger(__name__)


class _Unheard:
    """A trial's progress shows on the console, not as curves."""

    def progress(self, done: int, total: int) -> None: ...

    def metrics(self, step: int, values: Mapping[str, float]) -> None: ...


class Session:
    """`report` must never block. One thread calls `receive`, and another `serve`."""

    def __init__(self, operating: BaseOperating[Any], report: Callable[[Report], None]) -> None:
        self._rig, self._operating, self._report = operating.rig, operating, report
        self._orders: queue.SimpleQueue[Order | None] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._activity = "idle"
        self._answer = {"words": "", "is_refusal": False}
        self._armed_s = 0.0
        self._step: BaseStep | None = None
        self._missed = 0
        self._noted_stop: Stop | None = None
        self._noting = threading.Lock()

    def receive(self, order: Order) -> None:
        """A stop goes to the robot at once, whatever else is going on."""
        if order.action == "seen":
            self._rig.servo.tell("renew_lease", order.seen_s)
        elif order.action in ("stop", "close"):
            self._rig.servo.tell("stop", order.cause, order.by if order.cause == Cause.STOP else "")
            if order.action == "close":
                self._closing.set()
                self._orders.put(None)
        elif self._activity not in ("idle", "jog"):  # kept for later, it would move the robot unasked
            self._refuse(order, "The cell is busy.")
        else:
            self._orders.put(order)

    def serve(self) -> None:
        threading.Thread(target=self._keep_showing, daemon=True).start()
        for order in iter(self._orders.get, None):
            self._activity = order.action
            try:
                self._check_fresh(order)
                self._obey(order)
            except InputError as error:
                self._refuse(order, str(error))
            self._activity = "idle"
        self._note_stop(self._rig.status())

    def _check_fresh(self, order: Order) -> None:
        if self._closing.is_set() or not 0 <= time.monotonic() - order.seen_s <= ORDER_LIFETIME_S:
            raise InputError("That press took too long to arrive, so it has expired.")
        if order.seen_s < self._armed_s:
            raise InputError("That press is from before the robot was last armed, so it has expired.")

    def _obey(self, order: Order) -> None:
        if order.action == "jog":
            self._operating.jog(order)
            return
        self._answer = {"words": "", "is_refusal": False}
        if order.action == "arm":
            self._note_stop(self._rig.status())
            self._operating.arm(order.seen_s)
            self._armed_s = time.monotonic()
            self._report(Note(action="armed", by=order.by))
        elif order.action in MOVES:
            self._operating.move(order.action)
            self._report(Note(action=order.action, by=order.by))
        elif order.action in CALIBRATION_STEPS:
            try:
                self._answer = {"words": (words := self._operating.calibrate(order.action)), "is_refusal": False}
            finally:  # a push that fails withdraws the one before it
                self._report(Calibrated(calibration=self._rig.calibration))
            self._report(Note(action=order.action, by=order.by, words=words))
        elif order.action in GOAL_STEPS:
            self._answer = {"words": (words := self._operating.set_goal(order)), "is_refusal": False}
            self._report(Note(action=order.action, by=order.by, words=words))
        elif order.action == "start":
            self._run_trial(order)

    def _run_trial(self, order: Order) -> None:
        assert order.folder is not None
        folder, setup = order.folder, self._rig.setup
        self._operating.check_start()
        self._report(Note(action="started", by=order.by))
        self._missed = 0

        def stage() -> dict[str, Any]:
            summary, episode = self._operating.trial(folder / RECORDING_FILE, order.by, self._keep)
            write_episodes(folder, [episode])
            return summary

        try:
            execute("trial", Job(setup.task, setup.config, setup.inputs, folder, _Unheard()), stage)
            ended = TrialEnded(status="finished")
        except Exception as error:
            self._rig.servo.tell("stop", Cause.ERROR)
            logger.exception("The trial failed")
            ended = TrialEnded(status="failed", reason=f"{type(error).__name__}: {error}")
        self._step = None
        self._note_stop(self._rig.status())
        self._report(ended)

    def _keep(self, step: BaseStep) -> None:
        self._step = step
        self._missed += step.loop_s > CONTROL_PERIOD_S

    def _refuse(self, order: Order, words: str) -> None:
        self._answer = {"words": words, "is_refusal": True}
        if order.action == "start":
            self._report(TrialEnded(status="cancelled", reason=words))

    def _note_stop(self, status: Status) -> None:
        with self._noting:
            if status.stop and status.stop != self._noted_stop:
                self._noted_stop = status.stop
                self._report(Note(action="stopped", by=status.stop.by, words=status.stop.words))

    def _keep_showing(self) -> None:
        try:
            self._show()
        except Exception:
            if not self._closing.is_set():
                logger.exception("The cell's state can no longer be shown")
                self.receive(Order(action="close", cause=Cause.ERROR))

    def _show(self) -> None:
        """With each new frame, and without one if the camera has frozen."""
        rig = self._rig
        while not self._closing.is_set():
            rig.eye.wait(1.5 * CONTROL_PERIOD_S)
            status, step = rig.status(), self._step
            self._note_stop(status)
            state = self._operating.screen(status, step) | {
                "activity": self._activity,
                "is_moving": status.is_moving,
                "answer": self._answer,
                "checks": [check.model_dump() for check in self._operating.checks(status)],
                "calibrated": {
                    "find-camera": rig.calibration.camera is not None,
                    "zero-force": status.is_zeroed,
                    **{f"push-{name}": True for name in rig.calibration.push_errors_deg},
                },
                "loop": step and {"steps": step.number + 1, "last_s": step.loop_s, "missed": self._missed},
                "perception_s": rig.eye.perception_s,
                "seed": rig.setup.config.seed,
            }
            self._report(Live(state=state))
