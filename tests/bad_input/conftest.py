import tarfile
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from pivotcore.specs.rearrange import RearrangeTask
from pivotcore.studies.catalogue import STUDIES
from pivotcore.studies.study import StudySettings
from tests.console.test_pages import finished_trial
from tests.web.conftest import api, owner, signed_in  # noqa: F401
from webapp.accounts import team
from webapp.accounts.models import Role, Token, User
from webapp.accounts.services import issue_token
from webapp.catalog.services import create_task, save_object
from webapp.catalog.views import NEW_OBJECT
from webapp.console import cells, choices, sessions
from webapp.console.models import SavedCell
from webapp.launch.plan import Launch
from webapp.launch.services import start_pipeline, start_sweep
from webapp.runs import services
from webapp.runs.importing import import_folder
from webapp.runs.models import Run
from webapp.shapes.models import Stage
from webapp.shapes.services import create_set
from webapp.studies.services import start_study
from webapp.tools.services import start_tool

from .probe import Probe

MEASURES = {"size": [120, 80, 50], "triangles": 12, "hole_share": 0}


@pytest.fixture
def stored(tmp_path_factory):
    """A trained pipeline in `data/pipelines/1`, and `trial.mcap`."""
    with tarfile.open(Path(__file__).parents[1] / "stored/format-1.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("stored"), filter="data")
    return folder


@pytest.fixture
def result(stored):
    return stored / "data/pipelines/1"


@pytest.fixture
def probe(owner, result, settings):  # noqa: F811
    """For an installation with something of every kind. No worker runs, so nothing trains and no cell opens."""
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    task = import_folder(result, owner).task
    teacher = task.runs.get(kind="teacher")
    start_tool(teacher, owner, "envelope", {})
    services.cancel(start_sweep(task, owner, Launch(seeds=[0, 1], until="demos")))
    start_study(STUDIES["size-error"], task, owner, StudySettings(preset="smoke", seeds=1))
    start_pipeline(create_task(RearrangeTask(name="Clutter"), owner), owner, Launch())
    save_object(NEW_OBJECT)

    cells.add_simulated_cells()
    cell = SavedCell.objects.get(name="sim")
    session = sessions.request(cell, owner, choices.choose(cell, f"mpc-{task.pk}", ""))
    trials = [finished_trial(session) for _ in range(4)]
    start_tool(Run.objects.get(pk=trials[0].pk), owner, "fit", {})

    for name, stage in {"Read": Stage.UNCONFIRMED, "Ready": Stage.READY}.items():
        scan = create_set(name, [SimpleUploadedFile("box.stl", b"solid")], owner).scans.get()
        scan.stage, scan.measures = stage, MEASURES
        scan.save()
        scan.drawing_path.write_text('{"pieces": []}')

    User.objects.create_user("vera")
    issue_token(owner, Token.Purpose.API)
    return Probe(owner, team.invite(owner, Role.VIEWER))
