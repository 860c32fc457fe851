"""The main job in Chromium: describe a box, train it through real Redis and Celery, and replay the result."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pivotcore.stages.folder import read_records

from .processes import PATIENCE_S, Installation

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture
def lab(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation


@pytest.fixture
def page(lab):
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert executable, "these tests need Chromium; `make test` installs it"
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=executable).new_page()
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith((lab.url, "data:")) or problems.append(request.url))
        page.on("response", lambda response: response.status in (200, 302, 304, 422) or problems.append(response))
        page.goto(lab.link)
        yield page
        assert problems == []


def describe_a_box(page):
    expect(page.get_by_role("heading", name="The paper's box")).to_be_visible()
    page.get_by_role("link", name="New task").click()
    page.get_by_label("Name").fill("Tea <b>box</b>")
    page.get_by_label("Length", exact=True).fill("-1")
    page.get_by_label("Length, high end").fill("")
    page.get_by_role("button", name="Save task").click()
    expect(page.get_by_role("alert")).to_contain_text("object.length_m")
    page.get_by_label("Length", exact=True).fill("0.15")
    expect(page.locator("task-scene")).to_contain_text("150 mm")
    page.get_by_role("button", name="Save task").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Tea <b>box</b>")


def train(page, overrides=""):
    page.get_by_label("Preset").select_option("smoke")
    page.get_by_label("Overrides").fill(overrides)
    page.get_by_role("button", name="Train").click()


def test_from_a_box_to_a_replay(page, lab):
    describe_a_box(page)
    with page.expect_websocket(lambda socket: "/pipelines/" in page.url) as opened:
        train(page)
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


def test_a_page_that_hears_nothing_catches_up_and_can_cancel(page):
    page.route_web_socket("**/ws/runs", lambda socket: None)  # connected, and every message lost
    page.get_by_role("link", name="The paper's box").click()
    train(page, "demos.count=20000")
    expect(page.locator("#log")).to_contain_text("Starting demos")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".stage .status")).to_have_text(["cancelled"] * 4)
