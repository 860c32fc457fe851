import io
import shutil
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from pivotcore.bundle import load_bundle
from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import build_pipeline
from pivotcore.specs.stored import MetricRow, RunRecord, StoredMetrics
from pivotcore.tensor_files import save_arrays
from webapp.runs import curves, storage
from webapp.runs.importing import import_folder
from webapp.runs.models import Pipeline, Run


@pytest.fixture
def folder(tmp_path):
    """As `pivotlab run --until teacher` leaves it."""
    built, folder = build_pipeline({"name": "From a shell"}, seed=3), tmp_path / "out"
    for kind in ("demos", "teacher"):
        (folder / kind).mkdir(parents=True)
        config = built.configs[kind].model_dump(mode="json")
        record = RunRecord(kind=kind, task=built.task, config=config, versions={"torch": "9.9"}, summary={"seconds": 7})
        record.write(folder / kind / "run.json")
    (folder / "report.json").write_text("{}")
    save_arrays(folder / "demos/plans.safetensors", {"pose": np.zeros(1000)}, {})
    return folder


def zipped(folder, **extra):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder.parent))
        for name, text in extra.items():
            archive.writestr(name, text)
    return SimpleUploadedFile("out.zip", content.getvalue())


def test_a_zipped_folder_imports_as_runs_with_lineage_versions_and_files(api, signed_in, folder, tmp_path):
    file = zipped(folder, **{"out/demos/../../stray.txt": "x"})
    demos, teacher = api("post", "runs/import", file=file).json()["runs"]
    assert (teacher["status"], teacher["config"]["seed"], teacher["inputs"]) == ("finished", 3, {"demos": demos["id"]})
    provenance = api("get", f"runs/{demos['id']}/provenance").json()
    assert provenance == {"made_from": [], "feeds": [teacher["id"]], "packages": {"torch": "9.9"}}
    plans, record = api("get", f"runs/{demos['id']}/files").json()
    assert (plans["size_bytes"], record["name"]) == ((folder / "demos/plans.safetensors").stat().st_size, "run.json")
    assert "plans.safetensors" in api("get", f"files/{plans['id']}")["Content-Disposition"]
    assert "9.9" in signed_in.get(f"/runs/{demos['id']}").text
    assert not list(tmp_path.rglob("stray.txt"))


def test_an_imported_run_brings_its_curves_and_log(folder, owner, signed_in):
    rows = [
        MetricRow(step=step, seconds=step / 10, values={"critic_loss": loss}) for step, loss in ((5, 2), (9, "nan"))
    ]
    StoredMetrics(rows=rows).write(folder / "teacher/metrics.json")
    (folder / "teacher/log.txt").write_text("Resuming from step 5")
    teacher = import_folder(folder, owner).runs.last()
    loss = next(curve for curve in curves.read_curves(teacher) if curve.key == "critic_loss")
    assert (loss.steps, loss.seconds, loss.values) == ([5, 9], [0.5, 0.9], [2, None])
    page = signed_in.get(f"/runs/{teacher.pk}").text
    assert "Resuming from step 5" in page
    assert 'data-key="critic_loss"' in page


def test_a_damaged_folder_imports_nothing(api, folder, tmp_path):
    (folder / "teacher/run.json").write_text("{")
    assert "teacher/run.json: damaged" in api("post", "runs/import", file=zipped(folder)).json()["detail"]
    assert "zip file" in api("post", "runs/import", file=SimpleUploadedFile("a.zip", b"no")).json()["detail"]
    assert not Run.objects.exists()
    assert not list(tmp_path.glob("runs/*"))


def test_deleting_names_what_depends_on_a_run_and_then_frees_the_disk(api, signed_in, as_role, owner, folder):
    demos, teacher = import_folder(folder, owner).runs.all()
    assert api("get", "queue").json()["disk"]["runs_bytes"] > 5000
    assert str(teacher) in api("delete", f"runs/{demos.pk}").json()["detail"]
    assert f"Teacher run {teacher.pk}" in signed_in.post(f"/runs/{demos.pk}/delete").text
    assert as_role("researcher")[1]("delete", f"runs/{teacher.pk}").status_code == 403
    assert Run.objects.count() == 2
    signed_in.post(f"/runs/{demos.pk}/delete", {"dependent": teacher.pk})
    assert api("get", "queue").json()["disk"]["runs_bytes"] == 0
    assert not any([demos.folder.exists(), teacher.folder.exists(), Pipeline.objects.exists()])


def test_a_run_that_has_not_ended_cannot_be_deleted(api, pipeline):
    assert "cancel it first" in api("delete", f"runs/{pipeline.runs.last().pk}").json()["detail"]


def test_a_run_that_would_not_fit_beside_the_queue_is_refused(api, task, monkeypatch):
    room = SimpleNamespace(total=2**40, free=storage.RESERVE_BYTES + 100 * 2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: room)
    assert api("post", "pipelines", {"task": task.pk}).status_code == 201
    assert api("post", "pipelines", {"task": task.pk}).json()["detail"].startswith("disk: ")
    assert Run.objects.count() == 4


def test_what_is_no_bundle_is_refused_by_name(folder):
    for path in (folder / "report.json", folder / "missing.zip", shutil.make_archive(folder, "zip", folder)):
        with pytest.raises(InputError, match="not a policy bundle"):
            load_bundle(path)
