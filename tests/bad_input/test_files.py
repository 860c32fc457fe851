"""Every reader of a file that programs write, given one that was cut short or garbled."""

import fcntl
import io
import random
import shutil
import tarfile
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pytest

from pivotcore.bundle import load_bundle
from pivotcore.rearrange.mesh_files import read_triangles
from pivotcore.rearrange.shape_folder import read_shapes
from pivotcore.specs.calibration import Calibration, CameraPose
from pivotcore.specs.episode import read_episode_index
from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import read_task_file
from pivotcore.specs.stored import RunRecord
from pivotcore.tensor_files import load_arrays, save_arrays
from pivotcore.transfer.recorded import read_recorded
from pivotcore.trials.repair import repair_recording
from tests.rearrange.scan_samples import box, exported
from webapp import backup
from webapp.catalog.models import SavedTask
from webapp.catalog.object_sheet import read_objects
from webapp.runs.importing import import_archive, import_folder
from webapp.runs.models import Pipeline, Run

TRIES = 12
CAMERA = CameraPose(axes=[[0, 1, 0], [0, 0, -1], [-1, 0, 0]], position_m=[0.7, 0.13, 0.2], error_px=0.3, error_m=2e-4)


def cut(content):
    return [content[: len(content) * part // TRIES] for part in range(TRIES)]


def garbled(content):
    """Half of them near an end, where formats keep their structure."""
    draw = random.Random(0)
    for number in range(TRIES):
        start = (draw.randrange(-300, 300) if number % 2 else draw.randrange(len(content))) % len(content)
        yield content[:start] + draw.randbytes(4) + content[start + 4 :]


def check_reader(path, read):
    """A file that is cut is refused. One that is garbled may still make sense, but raises nothing else."""
    whole = path.read_bytes()
    read(path)
    for content in cut(whole):
        path.write_bytes(content)
        with pytest.raises(InputError):
            read(path)
    for content in garbled(whole):
        path.write_bytes(content)
        with suppress(InputError):
            read(path)


def zipped(folder):
    with zipfile.ZipFile(path := folder.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder))
    return path


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("teacher/run.json", RunRecord.read),
        ("teacher/policy.safetensors", load_arrays),
        ("evaluation/episodes/index.json", lambda path: read_episode_index(path.parents[1])),
        ("../../../trial.mcap", lambda path: read_recorded("1", path)),
    ],
)
def test_what_a_run_stored(result, name, read):
    check_reader(result / name, read)


@pytest.mark.parametrize("kind", ["stl", "glb"])
def test_a_mesh(tmp_path, kind):
    (path := tmp_path / f"box.{kind}").write_bytes(exported(box(), kind))
    check_reader(path, read_triangles)


def test_a_folder_of_shapes(tmp_path):
    (piece := tmp_path / "box/piece_0.stl").parent.mkdir()
    piece.write_bytes(exported(box((0.12, 0.08, 0.05)), "stl"))
    check_reader(piece, lambda path: read_shapes(tmp_path))


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Name", "Length (mm)", "Height (mm)", "Width (mm)", "Mass (g)"], ["Tea", 160, 50, 80, 200]):
        book.active.append(row)
    book.save(path := tmp_path / "boxes.xlsx")
    check_reader(path, lambda path: read_objects(io.BytesIO(path.read_bytes()), path.name))


def test_a_cell_that_is_far_too_long_for_a_number():
    sheet = f"Name,Length (mm),Height (mm),Width (mm),Mass (g)\nTea,{'1' * 100_000},50,80,200"
    with pytest.raises(InputError, match="100,000 characters"):
        read_objects(io.BytesIO(sheet.encode()), "boxes.csv")


def test_a_bundle(result):
    check_reader(zipped(result / "teacher"), load_bundle)


@pytest.mark.parametrize("force_n", [(0, np.nan), (0, 0, 0)])
def test_a_bundle_acts_on_no_bad_reading(result, force_n):
    with pytest.raises(InputError, match="force_n: "):
        load_bundle(zipped(result / "student")).act((0.2, 0.03), force_n, np.zeros((480, 640), bool))


def test_an_archive_of_runs(result, owner, tmp_path):
    shutil.copytree(result, folder := tmp_path / "out")
    (folder / "report.json").write_text("{}")
    check_reader(zipped(folder), lambda path: import_archive(io.BytesIO(path.read_bytes()), owner))


def test_a_calibration(tmp_path):
    Calibration(setup_digest="0", camera=CAMERA, push_errors_deg={"wall": 3.5}).write(path := tmp_path / "a.json")
    whole = path.read_text()
    for number, other in [("0.7", "NaN"), ("3.5", "Infinity"), ("-1.0", "-10.0")]:
        path.write_text(whole.replace(number, other))
        with pytest.raises(InputError, match="damaged"):
            Calibration.read(path)
    path.write_text(whole)
    check_reader(path, Calibration.read)


def test_a_line_that_is_no_toml_is_shown_with_what_is_invisible_in_it(tmp_path):
    (path := tmp_path / "box.toml").write_text('name = "Tea"\n[object]\nmass_kg =\xa00.2\n', encoding="utf-8")
    with pytest.raises(InputError, match=r"line 3.*'mass_kg =\\xa00.2'"):
        read_task_file(path)


def test_weights_that_are_not_finite_or_not_a_policy_drive_nothing(result):
    weights, details = load_arrays(policy := result / "teacher/policy.safetensors")
    save_arrays(policy, {name: array * np.nan for name, array in weights.items()}, details)
    with pytest.raises(InputError, match="not finite"):
        load_bundle(zipped(result / "teacher"))
    shutil.copyfile(result / "demos/plans.safetensors", policy)
    with pytest.raises(InputError, match="not a policy bundle"):
        load_bundle(zipped(result / "teacher"))


def test_weights_that_were_copied_in_part_are_not_imported(result, owner):
    (path := result / "student/estimator.safetensors").write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(InputError, match=r"estimator\.safetensors: damaged"):
        import_folder(result, owner)
    assert not Run.objects.exists()


def test_a_repair_never_costs_what_the_recording_held(stored):
    unfinished = (path := stored / "trial.mcap").read_bytes()[:-20]
    path.write_bytes(unfinished)
    with path.open("ab") as writing:
        fcntl.flock(writing, fcntl.LOCK_EX)
        with pytest.raises(InputError, match="still writing"):
            repair_recording(path)
    count = repair_recording(path)
    path.write_bytes(unfinished[: len(unfinished) * 2 // 3] + bytes(100_000))  # as a power cut leaves it
    assert 0 < repair_recording(path) < count
    for content in garbled(unfinished):
        path.write_bytes(content)
        try:
            assert repair_recording(path) == count
        except InputError:
            assert path.read_bytes() == content
        assert not list(stored.glob("*.partial"))


@pytest.mark.django_db(transaction=True)
def test_a_backup_that_lacks_its_end_restores_nothing(result, owner, settings, tmp_path_factory):
    import_folder(result, owner)
    backup.back_up(path := result / "lab.tar")
    for model in (Pipeline, Run, SavedTask):
        model.objects.all().delete()
    settings.DATA_DIR, whole = tmp_path_factory.mktemp("new"), path.read_bytes()
    with tarfile.open(path) as archive:
        last = archive.getmembers()[-1].offset
    for content in (*cut(whole), whole[:last], whole[:last] + b"?" + whole[last + 1 :]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            backup.restore_from(path)
        assert not Run.objects.exists()
    path.write_bytes(whole)
    backup.restore_from(path)
    assert Run.objects.count() == 4
