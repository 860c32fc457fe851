"""Why a robot was stopped."""

from enum import StrEnum

from pydantic import BaseModel


class Cause(StrEnum):
    STOP = "stop"
    TAB_CLOSED = "tab-closed"
    LEASE_LOST = "lease-lost"
    REDIS_GONE = "redis-gone"
    WEB_GONE = "web-gone"
    WORKER_GONE = "worker-gone"
    TRIAL_GONE = "trial-gone"
    ROBOT_SILENT = "robot-silent"
    ROBOT_FAULT = "robot-fault"
    FORCE_FROZEN = "force-frozen"
    CAMERA_FROZEN = "camera-frozen"
    MASK_LOST = "mask-lost"
    ACTION_LATE = "action-late"
    ACTION_NOT_FINITE = "action-not-finite"
    FORCE = "force"
    WORKSPACE = "workspace"
    SPEED = "speed"
    JOINT_LIMIT = "joint-limit"
    GUARD = "guard"
    YIELDS_TWICE = "yields-twice"
    RECORDING = "recording"
    ERROR = "error"


WORDS = {
    Cause.STOP: "Stop was pressed",
    Cause.TAB_CLOSED: "the operator's page was closed or hidden",
    Cause.LEASE_LOST: "the operator's page answered too late, as on an overloaded PC",
    Cause.REDIS_GONE: "Redis was gone",
    Cause.WEB_GONE: "the web server was gone",
    Cause.WORKER_GONE: "the cell's worker was gone",
    Cause.TRIAL_GONE: "the trial's process was gone",
    Cause.ROBOT_SILENT: "the robot went silent",
    Cause.ROBOT_FAULT: "the robot's own controller ended the motion",
    Cause.FORCE_FROZEN: "the force stream froze",
    Cause.CAMERA_FROZEN: "the camera froze",
    Cause.MASK_LOST: "the object was out of sight for too long",
    Cause.ACTION_LATE: "an action was late",
    Cause.ACTION_NOT_FINITE: "an action was not a finite number",
    Cause.FORCE: "the force passed the cell's limit",
    Cause.WORKSPACE: "the fingertip reached the edge of the workspace",
    Cause.SPEED: "the fingertip passed the cell's speed limit",
    Cause.JOINT_LIMIT: "a joint came too near its end, or passed the cell's speed limit",
    Cause.GUARD: "a guarded move met resistance",
    Cause.YIELDS_TWICE: "the arm left its commanded position; is the controller's stiffness on beside admittance?",
    Cause.RECORDING: "the recording could not be written",
    Cause.ERROR: "the trial's software failed",
}


class Stop(BaseModel):
    cause: Cause
    by: str = ""  # who pressed Stop
    time_s: float  # on the monotonic clock of the cell's machine

    @property
    def words(self) -> str:
        return WORDS[self.cause] + (f" by {self.by}" if self.by else "")
