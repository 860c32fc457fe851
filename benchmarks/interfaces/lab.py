"""A data folder as a lab would have filled it. Its runs are queued by the app itself, and given made-up results."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.db import transaction
from django.utils import timezone

from pivotcore.rearrange.decomposition import write_object
from pivotcore.rearrange.scans import read_scan
from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.specs.task import Task
from pivotcore.studies.catalogue import STUDIES
from pivotcore.studies.study import StudySettings
from tests.web.test_rearrange_pages import EVALUATION, figures
from webapp.accounts.models import Role, User
from webapp.accounts.services import user_named
from webapp.catalog import services as catalog
from webapp.catalog.object_sheet import read_objects
from webapp.console import cells, choices, trials
from webapp.console.models import LogEntry, SavedCell, Session
from webapp.launch.plan import Launch
from webapp.launch.services import start_pipeline, start_sweep
from webapp.runs import curves, facts
from webapp.runs.importing import import_folder
from webapp.runs.models import Run, Status
from webapp.shapes.models import Scan, ScanSet, Stage
from webapp.studies.services import start_study

DISCOUNTS = [0.9, 0.95, 0.97, 0.99]
POINTS = 100  # of each curve of a made-up run


@dataclass(frozen=True)
class Lab:
    """The ids of what grows with the scale."""

    folder: Path  # of the samples
    scale: int
    task: int
    pipeline: int
    teacher: int
    student: int
    evaluation: int
    rearranged: int  # an evaluation
    sweep: int
    study: int
    cell: int
    trial: int
    scan_set: int

    @property
    def sweep_settings(self) -> dict[str, object]:
        return _sweep_settings(self.scale)


def _sweep_settings(scale: int) -> dict[str, object]:
    return {"preset": "smoke", "axes": {"teacher.discount": DISCOUNTS}, "seeds": list(range(5 * scale))}


@transaction.atomic
def fill(folder: Path, scale: int) -> Lab:
    owner = user_named(None)
    for number in range(5 * scale):
        User.objects.create_user(f"member-{number}", role=Role.RESEARCHER)
    with (folder / "objects.csv").open("rb") as sheet:
        specs = [spec.model_copy(update={"name": f"Old {spec.name}"}) for spec in read_objects(sheet, "").objects]
    catalog.import_objects(specs)
    for spec in specs[: 20 * scale]:
        catalog.create_task(spec.as_task(), owner)
    task = catalog.create_task(Task.parse({"name": "Cereal box", "object": {"length_m": 0.19}}), owner)
    sweep = start_sweep(task, owner, Launch.parse(_sweep_settings(scale)))
    study = start_study(STUDIES["rewards"], task, owner, StudySettings(preset="smoke", seeds=2 * scale))
    moving = start_pipeline(catalog.create_task(RearrangeTask(name="Clutter"), owner), owner, Launch(preset="smoke"))
    pipeline = import_folder(folder / "result", owner)
    real = {run.kind: run for run in pipeline.runs.all()}
    _finish_all({kind: run.summary for kind, run in real.items()}, scale)
    trial = _add_series(real["student"], owner, 10 * scale)
    return Lab(
        folder=folder,
        scale=scale,
        task=task.pk,
        pipeline=pipeline.pk,
        **{kind: real[kind].pk for kind in ("teacher", "student", "evaluation")},
        rearranged=moving.runs.last().pk,
        sweep=sweep.pk,
        study=study.pk,
        cell=trial.trial.session.cell_id,
        trial=trial.pk,
        scan_set=_add_scans(folder, 10 * scale).pk,
    )


def _finish_all(summaries: dict[str, dict], scale: int) -> None:
    rng, now, steps = np.random.default_rng(0), timezone.now(), np.arange(POINTS)
    by_object = figures(14, **{f"shape-{number}": rng.random() for number in range(100 * scale)})
    for run in Run.objects.filter(status=Status.QUEUED):
        summary = summaries[run.kind] | {"clean_success": rng.random(), "success": rng.random()}
        if not run.is_pivoting:
            summary = EVALUATION | by_object
        ended = {"status": Status.FINISHED, "summary": summary, "attempt": 1, "started_at": now, "ended_at": now}
        Run.objects.filter(pk=run.pk).update(**ended)
        facts.index_results(run.pk, summary)
        points = {curve.key: np.column_stack([steps, steps, rng.random(POINTS)]) for curve in run.kind_spec.curves}
        curves.append_points(run.pk, points)


def _add_series(student: Run, owner: User, count: int) -> Run:
    cells.add_simulated_cells()
    choice = choices.choose(cell := SavedCell.objects.get(name="sim"), f"run-{student.pk}", "")
    fields = {"setup": choice.setup.model_dump(mode="json"), "state": Session.State.CLOSED, "seen_at": timezone.now()}
    session = Session.objects.create(cell=cell, operator=owner, task=choice.task, **fields)
    session.inputs.set(choice.inputs)
    counts = {"episodes": 1, "clean_count": 1, "clean_success": 1.0, "success": 1.0}
    for seed in range(count):
        trial = trials.begin(session, seed)
        summary = counts | {"outcome": "success", "judged_by": "tag", "steps": 50, "peak_force_n": 9.0}
        Run.objects.filter(pk=trial.pk).update(status=Status.FINISHED, summary=summary, ended_at=timezone.now())
        LogEntry.objects.bulk_create(LogEntry(cell=cell, action=action) for action in ("armed", "started", "ended"))
    return trial


def _add_scans(folder: Path, count: int) -> ScanSet:
    scan_set = ScanSet.objects.create(name="Kitchen", key="kitchen", is_confirmed=True)
    found, drawing = write_object(box := read_scan(folder / "box.stl"), "mm", folder / "pieces")
    shared = {"stage": Stage.READY, "unit": "mm", "measures": box.measures.model_dump(), "facts": found.model_dump()}
    for number in range(count):
        scan = scan_set.scans.create(name=f"box-{number}", filename="box.stl", **shared)
        scan.folder.mkdir(parents=True)
        scan.drawing_path.write_text(drawing.model_dump_json())
        shutil.copytree(folder / "pieces", scan_set.folder / scan.name)
    return scan_set


def read_scans(set_id: int) -> list[str]:
    """Do as a worker would have, and give their names."""
    scans = Scan.objects.filter(scan_set=set_id)
    scans.update(stage=Stage.UNCONFIRMED, measures=Scan.objects.first().measures)
    return [scan.name for scan in scans]
