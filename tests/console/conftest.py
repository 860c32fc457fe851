import json
import os
import subprocess
import sys

import pytest

from pivotcore.simulation.live_scene import LOG_VARIABLE
from tests.hardware.parts import cell_values
from tests.web.conftest import as_role, owner, page, signed_in, task  # noqa: F401
from tests.web.processes import Installation

PREPARE = """
import json, sys, django
django.setup()
from pivotcore.specs.cell import Cell
from webapp.accounts.models import User
from webapp.accounts.services import user_named
from webapp.console import cells
cells.add_simulated_cells()
cells.save_cell(Cell.parse(json.loads(sys.argv[1])), user_named(None))
User.objects.create_user("vera", role="viewer")
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """With a viewer, and a fourth cell: an emulated one that is patient with a busy machine."""
    folder = tmp_path_factory.mktemp("lab")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(LOG_VARIABLE, str(folder / "commands"))
        with Installation(folder) as installation:
            environment = os.environ | {"PIVOTLAB_DATA": str(installation.data)}
            subprocess.run([sys.executable, "-c", PREPARE, json.dumps(cell_values())], env=environment, check=True)
            installation.commands = folder / "commands"
            yield installation
