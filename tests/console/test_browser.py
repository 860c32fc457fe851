"""A trial from the console in Chromium, before anything was trained."""

import os
import re
import signal
import time

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from pivotcore.perception import printouts
from pivotcore.perception.tags import find_tags
from tests.hardware.parts import PATIENT, assert_braked
from tests.web.processes import PATIENCE_S


def set_up_a_cell_and_an_object(page, lab):
    page.goto(f"{lab.url}/objects/new")
    page.get_by_label("Name").fill("Tea <b>box</b>")
    page.get_by_label("Finger", exact=True).fill("1.5")
    page.get_by_role("button", name="Save object").click()
    page.get_by_role("link", name="Console").click()
    expect(page.get_by_role("row", name=re.compile("^sim simulated"))).to_be_visible()
    page.get_by_role("link", name="New cell").click()
    page.get_by_label("Driver").first.fill("melfa")
    page.get_by_role("button", name="Save cell").click()
    expect(page.get_by_role("alert")).to_contain_text("address, stiffness_by, wall_m, wall_yaw_deg must be given")
    page.get_by_label("Driver").first.fill("melfa-emulator")
    page.get_by_text("Limits", exact=True).click()
    for key, seconds in PATIENT.items():
        page.locator(f"[name='limits.{key}']").fill(str(seconds))
    page.get_by_role("button", name="Save cell").click()


def test_a_series_of_trials(page, lab):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click(timeout=PATIENCE_S * 1000)

    mode, series = page.locator("#mode"), page.get_by_label("Series")
    set_up_a_cell_and_an_object(page, lab)
    page.get_by_label("Controller").select_option(label="MPC: The paper's box")
    page.get_by_label("Object").select_option(label="Tea <b>box</b>")
    press("Connect")
    expect(page.locator("#checks .passed")).to_have_count(7)
    expect(page.get_by_text("does not replace the hardware emergency stop")).to_be_visible()
    expect(page.get_by_role("button", name="Start trial")).to_be_disabled()
    press("Arm")
    press("Start trial")
    expect(mode).to_have_text("Trial running")
    expect(page.locator("#belief")).to_contain_text(re.compile(r"Angle[3-8]\d°.*160 × 50 mm.*200 g"))  # noqa: RUF001
    expect(page.locator("#scene .estimate")).to_have_count(1)
    expect(page.get_by_label("Outcome")).to_contain_text("Trial 1: success", timeout=PATIENCE_S * 1000)
    expect(mode).to_have_text("Disarmed")
    page.get_by_label("Note").press_sequentially("Stood <i>well</i>")
    press("Success")
    expect(page.locator("#verdict")).to_contain_text("For trial 2")
    expect(series).to_contain_text("Stood <i>well</i>")

    since_s = time.monotonic()
    press("Arm")
    expect(page.locator("#checks")).to_contain_text("mm away")
    page.get_by_role("button", name="From wall").click(delay=600)
    expect(mode).to_have_text("Armed")
    press("Go to start")
    press("Start trial")
    expect(page.locator("#loop")).to_contain_text(re.compile(r"Missed\d+ of \d\d"))
    page.keyboard.press("Escape")
    expect(mode).to_have_text("Stopped: Stop was pressed by owner")
    assert_braked(lab.commands, since_s)
    press("Failure")
    expect(series).to_contain_text("1 of 2")

    os.kill(frozen := lab.pid_of("workers.cell_process"), signal.SIGSTOP)
    try:
        expect(page.get_by_label("Camera", exact=True)).to_have_attribute("data-stale", re.compile("Stale"))
        expect(mode).to_contain_text("No connection")
        expect(page.get_by_role("button", name="Arm", exact=True)).to_be_disabled()
    finally:
        os.kill(frozen, signal.SIGCONT)
    expect(page.locator("[data-stale]")).to_have_count(0)

    press("Disconnect")
    expect(page.get_by_role("button", name="Connect", exact=True)).to_be_visible()
    page.get_by_role("link", name="Compare by controller and object").click()
    expect(page.get_by_label("Groups")).to_contain_text(
        re.compile("controller=mpc, trial.object=Tea <b>box</b>.*1 of 2", re.S)
    )
    page.get_by_role("link", name="Trial run").first.click()
    expect(page.locator("episode-viewer .caption")).to_contain_text("clean success")
    expect(page.get_by_role("link", name="trial.mcap")).to_be_visible()

    page.get_by_role("link", name="Sim beside real").click()
    page.get_by_label("Episodes").fill("3")
    press("Start")
    expect(page.get_by_text("Simulation beside 2 emulated trials of the mpc")).to_be_visible(timeout=PATIENCE_S * 1000)
    expect(page.locator("trial-overlay .scatterlayer")).to_have_count(4)


def test_the_printed_page_has_the_tags_at_their_size(page, lab):
    page.set_viewport_size({"width": 1100, "height": 1100})
    page.goto(f"{lab.url}/cells/1/tags")
    found = find_tags(cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR))
    corners_m = {tag: corners * 0.0254 / 96 for tag, corners in found.items()}  # CSS has 96 px to the inch
    assert np.ptp(corners_m.pop(printouts.OBJECT_TAG), axis=0) == pytest.approx([0.035, 0.035], abs=4e-4)
    shifts_m = [corners_m[tag] - printouts.sheet_corners_m(tag, 1)[:, 1:] * (1, -1) for tag in printouts.SHEET_TAGS_M]
    assert np.ptp(np.concatenate(shifts_m), axis=0) == pytest.approx([0, 0], abs=6e-4)
