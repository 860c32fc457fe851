"""The main job in Chromium: describe a box, train it through real Redis and Celery, and replay the result."""

import re
from contextlib import chdir

import numpy as np
import pytest
from playwright.sync_api import expect

from pivotcore.specs.errors import InputError
from pivotcore.stages.folder import read_records

from .processes import PATIENCE_S


def describe_a_box(page):
    expect(page.get_by_role("heading", name="The paper's box")).to_be_visible()
    page.get_by_role("link", name="New task").click()
    page.get_by_label("Name").fill("Tea <b>box</b>")
    page.get_by_label("Length", exact=True).fill("-1")
    page.get_by_label("Length, high end").fill("")
    expect(page.get_by_role("alert")).to_contain_text("object.length_m")
    page.get_by_label("Length", exact=True).fill("0.15")
    expect(page.locator("task-scene")).to_contain_text("150 mm")
    expect(page.locator(".feasibility")).to_contain_text("of the range can be pivoted")
    page.get_by_role("button", name="Save task").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Tea <b>box</b>")


def test_from_a_box_to_a_replay(page, lab, pytestconfig, tmp_path):
    describe_a_box(page)
    with page.expect_websocket(lambda socket: "/pipelines/" in page.url) as opened:
        page.get_by_label("Preset").select_option("smoke")
        page.get_by_role("button", name="Train").click()
    hints = []
    opened.value.on("framereceived", lambda frame: hints.append(frame))
    expect(page.locator("h1 .status")).to_have_text(re.compile("finished|failed"), timeout=PATIENCE_S * 1000)
    assert page.locator(".stage .status").all_inner_texts() == ["finished"] * 4, page.locator("#log").inner_text()
    assert any("evaluation" in hint for hint in hints)
    expect(page.get_by_label("Result")).to_contain_text(re.compile(r"Student.*\d+ of \d+ episodes.*Teacher", re.S))
    records = read_records(lab.data / "pipelines" / "1")  # as `pivotlab evaluate` reads it
    assert [record.summary for record in records.values()] == [run["summary"] for run in lab.api("pipelines/1")["runs"]]

    viewer = page.locator("episode-viewer")
    expect(viewer.locator(".caption")).to_contain_text("Student, episode")
    expect(viewer.get_by_alt_text("The mask that the student saw")).to_be_visible()
    viewer.get_by_label("Time").press("ArrowRight")
    expect(page).to_have_url(re.compile("step=1$"))
    page.reload()
    expect(viewer.get_by_label("Time")).to_have_value("1")
    viewer.get_by_role("button", name="Play").click()
    expect(viewer.get_by_label("Time")).not_to_have_value("1")

    curve = page.locator("[data-key=feasible_share]")
    curve.scroll_into_view_if_needed()
    expect(curve.locator(".point").first).to_be_visible()
    page.get_by_role("link", name="Demos").click()
    expect(viewer.locator(".surface-force").first).to_be_attached()
    for _ in range(30):
        viewer.get_by_label("Time").press("ArrowRight")
    expect(viewer.locator(".modes span")).to_have_text(["Finger: sticking", "Table: sliding", "Wall or lip: sliding"])

    drive_the_downloaded_policy(page, lab, pytestconfig.rootpath, tmp_path)
    map_the_envelope(page, lab)


def map_the_envelope(page, lab):
    page.goto(f"{lab.url}/runs/3")
    page.get_by_role("link", name="Map its envelope").click()
    page.get_by_label("X values").fill("[0.1, 9]")
    page.get_by_label("Y values").fill("[1]")
    page.get_by_label("Episodes").fill("2")
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("alert")).to_contain_text("object.mass_kg: must lie between")
    page.get_by_label("X values").fill("[0.1, 0.3]")
    page.get_by_role("button", name="Start").click()
    page.get_by_role("link", name=re.compile(r"\d of 2")).last.click(timeout=PATIENCE_S * 1000)
    expect(page.locator("episode-viewer option")).to_have_count(2)
    expect(page.locator("episode-viewer .world")).to_contain_text("300 g")


def drive_the_downloaded_policy(page, lab, checkout, tmp_path):
    """With the snippet of the docs."""
    page.goto(f"{lab.url}/pipelines/1")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download student policy").click()
    download.value.save_as(tmp_path / "student-3.zip")
    snippet = re.search(r"```python\n(.*?)```", (checkout / "docs/runs.md").read_text(), re.S)[1]
    with chdir(tmp_path):
        exec(snippet, names := {})
    assert 0 < np.linalg.norm(names["offset_m"]) <= names["policy"].task.max_offset_m * 1.001
    assert names["finished"] is False
    with pytest.raises(InputError, match="mask"):
        names["policy"].act((0.2, 0.02), (0, 0))


def test_a_page_that_hears_nothing_catches_up_and_can_cancel(page):
    page.route_web_socket("**/ws/runs", lambda socket: None)  # connected, and every message lost
    page.get_by_role("link", name="The paper's box").first.click()
    page.get_by_role("link", name="Change settings").click()
    page.get_by_label("Count", exact=True).fill("20000")
    page.get_by_role("button", name="Launch").click()
    expect(page.locator("#log")).to_contain_text("Starting demos")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".stage .status")).to_have_text(["cancelled"] * 4)
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".stage .status")).to_have_text(["running", "queued", "queued", "queued"])
    page.get_by_role("button", name="Cancel").click()
