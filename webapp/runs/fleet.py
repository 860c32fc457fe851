"""Which workers are there, and what waits for them."""

from datetime import timedelta

from django.db.models import QuerySet
from django.db.models.functions import Now
from pydantic import BaseModel

from webapp.celery import QUEUES, TRAINING_QUEUE
from webapp.runs import storage
from webapp.runs.models import ACTIVE, Run, Status, Worker

REPORT_PERIOD_S = 5
SILENCE = timedelta(seconds=4 * REPORT_PERIOD_S)
MOST_LISTED = 100


class WorkerOut(BaseModel):
    name: str
    queue: str
    cores: int
    load: float
    run: int | None


class WaitingRun(BaseModel):
    id: int
    kind: str
    task_name: str
    status: Status
    done: int
    total: int
    time_left_s: float | None
    waits_for: list[int]  # its inputs that have not finished


class QueueState(BaseModel):
    workers: list[WorkerOut]
    unserved_queues: list[str]
    active_count: int
    runs: list[WaitingRun]  # running ones, then the first that wait
    disk: storage.Disk


def report(name: str, queue: str, cores: int, load: float) -> None:
    Worker.objects.update_or_create(name=name, queue=queue, defaults={"cores": cores, "load": load, "seen_at": Now()})
    Worker.objects.filter(seen_at__lt=Now() - SILENCE).delete()


def leave(name: str) -> None:
    Worker.objects.filter(name=name).delete()


def living_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=Now() - SILENCE)


def unserved_queues() -> list[str]:
    served = set(living_workers().values_list("queue", flat=True))
    return [queue for queue in QUEUES if queue not in served]


def queue_state() -> QueueState:
    active = Run.objects.filter(status__in=ACTIVE)
    listed = active.order_by("-status", "pk").prefetch_related("inputs")[:MOST_LISTED]
    doing = {(run.worker, TRAINING_QUEUE): run.pk for run in listed if run.status == Status.RUNNING}
    workers = living_workers().values("name", "queue", "cores", "load")
    return QueueState(
        workers=[WorkerOut(**worker, run=doing.get((worker["name"], worker["queue"]))) for worker in workers],
        unserved_queues=unserved_queues(),
        active_count=active.count(),
        runs=list(map(_waiting, listed)),
        disk=storage.disk(),
    )


def _waiting(run: Run) -> WaitingRun:
    return WaitingRun(
        id=run.pk,
        kind=run.kind,
        task_name=run.task_values["name"],
        status=Status(run.status),
        done=run.done,
        total=run.total,
        time_left_s=run.remaining_s or run.expected_s,
        waits_for=[source.pk for source in run.inputs.all() if source.status != Status.FINISHED],
    )
