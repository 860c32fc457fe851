"""The console with a rearranging student: what is offered on which cell, and trials in Chromium."""

import io
import os
import re
import subprocess
import sys

from playwright.sync_api import expect

from pivotcore.specs.panda_cell import BUILT_IN_CELLS
from tests.hardware.parts import PATIENT
from tests.rearrange.cell_parts import TASK, write_student
from tests.web.processes import PATIENCE_S
from webapp.accounts.services import user_named
from webapp.catalog.services import create_task
from webapp.console import cells
from webapp.console.models import SavedCell, Session
from webapp.runs.models import Run, Status
from webapp.runs.services import add_run
from webapp.runs.storage import mark_folder

PREPARE = "import django; django.setup(); from tests.console.test_rearrange import add_student; add_student()"


def add_student():
    task, config = create_task(TASK, user_named(None)), {"seed": 0}
    run = add_run(Run(task=task, kind="student", task_values=task.values, config=config, status=Status.FINISHED), [])
    mark_folder(run)
    write_student(run.folder)
    return run


def test_an_older_installation_gains_the_simulated_panda_and_keeps_its_cells(owner, signed_in):
    cells.save_cell(BUILT_IN_CELLS["sim"].model_copy(update={"name": "renamed"}), owner)
    signed_in.get("/cells")
    assert [cell.name for cell in SavedCell.objects.all()] == ["renamed", "panda-sim"]
    assert SavedCell.objects.first().spec.setup_digest == "1be8df92e0855098", "stored calibrations name it"


def test_a_controller_and_a_cell_of_different_skills_never_meet(task, signed_in):
    student = add_student()
    cells.add_simulated_cells()
    sim, panda = (SavedCell.objects.get(name=name) for name in ("sim", "panda-sim"))
    for cell, offered in ((sim, f"mpc-{task.pk}"), (panda, f"run-{student.pk}")):
        assert re.findall(r'value="((?:run|mpc)-\d+)"', signed_in.get(f"/cells/{cell.pk}").text) == [offered]
    for cell, choice in ((sim, f"run-{student.pk}"), (sim, f"mpc-{student.task_id}"), (panda, f"mpc-{task.pk}")):
        refused = signed_in.post(f"/cells/{cell.pk}/connect", {"controller": choice})
        assert (refused.status_code, f"the cell {cell} is for" in refused.text) == (422, True)
    assert signed_in.post(f"/cells/{panda.pk}/connect", {"controller": f"mpc-{student.task_id}"}).status_code == 422
    assert not Session.objects.exists()


def test_a_franka_cell_goes_in_and_out_as_toml(signed_in):
    text = b'name = "lab"\nskill = "rearrange"\n[robot]\ndriver = "franka"\naddress = "127.0.0.1"\n'
    assert signed_in.post("/cells/upload", {"file": io.BytesIO(text)}).status_code == 302
    cell = SavedCell.objects.get()
    assert (cell.spec.nature, cell.queue) == ("real", "cell-lab")
    assert 'name="object_name"' in signed_in.get(f"/cells/{cell.pk}").text
    assert "Object tag" not in signed_in.get(f"/cells/{cell.pk}/tags").text
    again = signed_in.get(f"/cells/{cell.pk}/download").content.replace(b'"lab"', b'"other"')
    signed_in.post("/cells/upload", {"file": io.BytesIO(again)})
    assert SavedCell.objects.get(name="other").values == cell.values | {"name": "other"}


def test_trials_with_a_recorded_and_a_typed_goal(page, lab):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click(timeout=PATIENCE_S * 1000)

    subprocess.run([sys.executable, "-c", PREPARE], env=os.environ | {"PIVOTLAB_DATA": str(lab.data)}, check=True)
    mode, checks, outcome = page.locator("#mode"), page.locator("#checks"), page.get_by_label("Outcome")
    page.get_by_role("link", name="Console").click()
    page.get_by_role("link", name="New Franka cell").click()
    page.get_by_text("Limits", exact=True).click()
    for key, seconds in PATIENT.items():
        page.locator(f"[name='limits.{key}']").fill(str(seconds))
    press("Save cell")
    press("Connect")
    expect(checks.locator(".failed")).to_have_text(re.compile("GoalRecord or type one"), timeout=PATIENCE_S * 1000)
    page.get_by_text("Calibrate", exact=True).click()
    press("Find camera")
    expect(page.locator("#answer")).to_contain_text(re.compile(r"x (99\d|100\d), y 2[45]\d and z 4[45]\d mm"))
    while "away; the views overlap" not in checks.text_content():  # some goals that are drawn are refused
        press("Record goal")
        expect(mode).to_have_text("Setting the goal…")
        expect(mode).to_have_text("Disarmed")
    press("Arm")
    press("Start trial")
    expect(mode).to_have_text("Trial running")
    expect(page.locator("#belief")).to_contain_text(re.compile(r"To the goal\d+ mm"))
    expect(page.locator("#scene .cloud[d^='M']")).to_have_count(3)
    expect(outcome).to_contain_text(re.compile(r"Trial 1: failure.*Final error by ICP: \d+ mm", re.S))
    press("Failure")

    page.get_by_text("Or type it").click()
    page.get_by_label("X (m)").fill("5")
    press("Set goal")
    expect(page.locator("#answer")).to_contain_text("x_m: Input should be less than or equal to 0.7")
    page.get_by_label("X (m)").fill("0.6")
    page.get_by_label("Yaw (°)").fill("45")
    press("Set goal")
    expect(page.locator("#answer")).to_contain_text("yaw 45°")
    press("Arm")
    press("Go to start")
    expect(checks).to_contain_text("mm and 45° away")
    press("Start trial")
    expect(page.locator("#loop")).to_contain_text(re.compile(r"Missed\d+ of \d"))
    page.keyboard.press("Escape")
    expect(mode).to_have_text("Stopped: Stop was pressed by owner")
    expect(outcome).to_contain_text("Trial 2: stopped")

    press("Disconnect")
    expect(page.get_by_role("button", name="Connect", exact=True)).to_be_visible()
    page.get_by_role("link", name="Trial 1").click()
    expect(page.get_by_label("Trial", exact=True)).to_contain_text(re.compile("box 0.*set by recording.*by ICP", re.S))
    expect(page.locator("episode-viewer solid-view")).to_be_visible()
    expect(page.get_by_role("link", name="trial.mcap")).to_be_visible()
