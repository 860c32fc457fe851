"""In Chromium, through real Redis and Celery: import a box, launch a sweep, watch it, and compare its runs."""

import csv
import re

from playwright.sync_api import expect

from .processes import PATIENCE_S

NAME = '<a href="#x">Tea</a> box'


def make_a_task_from_a_sheet(page):
    page.get_by_role("link", name="Objects").click()
    sheet = f"Name;Length (mm);Height (mm);Width (mm);Mass (g)\n{NAME};150,5;50;80;100-200\n"
    page.get_by_label("Import sheet").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": sheet.encode()}
    )
    expect(page.get_by_role("row").last).to_contain_text("150.5")
    page.get_by_role("button", name="Import 1 object").click()
    page.get_by_role("link", name="Make a task").click()
    page.get_by_role("button", name="Save task").click()


def launch_a_sweep(page):
    page.get_by_role("link", name="Change settings, or sweep").click()
    page.get_by_label("Stop after").select_option("demos")
    expect(page.get_by_role("region", name="Teacher")).to_be_hidden()
    page.get_by_label("Count", exact=True).fill("0")
    expect(page.get_by_role("region", name="Demos").get_by_role("alert")).to_contain_text("demos.count")
    page.get_by_label("Count", exact=True).fill("3")
    page.get_by_label("Seeds").fill("0-1")
    page.get_by_label("Field to sweep").first.fill("limits.force_n")
    page.get_by_label("Values to try").first.fill("20, 40")
    expect(page.locator("#plan")).to_contain_text(re.compile(r"4 pipelines, 4 runs, about \d+ s"))
    page.get_by_role("button", name="Launch").click()


def exported(page, role, name):
    with page.expect_download() as download:
        page.locator("curve-chart").get_by_role(role, name=name).click()
    return download.value.path().read_bytes()


def test_launch_a_sweep_watch_it_and_compare_its_runs(page, lab):
    make_a_task_from_a_sheet(page)
    launch_a_sweep(page)
    expect(page.locator("h1")).to_contain_text("queued")
    expect(page.locator("h1 .status")).to_have_text(["4 finished"], timeout=PATIENCE_S * 1000)
    legend = page.locator(".legendtext")
    expect(legend).to_have_text(["limits.force_n=20 (n = 2)", "limits.force_n=40 (n = 2)"])

    page.get_by_role("main").get_by_role("link", name="Compare").click()
    expect(page.get_by_label("Verdicts")).to_contain_text(re.compile("Too few seeds to tell.*2 and 2", re.S))
    expect(page.locator("#differences thead th")).to_have_text(["Run", "Status", "Feasible", "limits.force_n", "seed"])
    page.get_by_label("Against").select_option("wall time")
    page.reload()
    chart = page.locator("curve-chart")
    chart.scroll_into_view_if_needed()
    expect(chart.locator(".xtitle")).to_have_text("wall time (s)")
    assert exported(page, "button", "PNG").startswith(b"\x89PNG")
    assert b"limits.force_n=40" in exported(page, "button", "SVG")
    assert len(list(csv.reader(exported(page, "link", "CSV").decode().splitlines()))) == 1 + 4

    area = chart.locator(".nsewdrag").bounding_box()
    with page.expect_request(re.compile("compare/curves.*start=.*end=")):
        page.mouse.move(area["x"] + 50, area["y"] + 50)
        page.mouse.down()
        page.mouse.move(area["x"] + 200, area["y"] + 50, steps=3)
        page.mouse.up()

    page.goto(f"{lab.url}/compare?sweep=1&group=name")
    chart.scroll_into_view_if_needed()
    expect(legend).to_have_text([f"name={NAME} (n = 4)"])

    page.goto(f"{lab.url}/runs")
    page.get_by_label("Search").fill("limits.force_n>30")
    page.get_by_label("Search").press("Enter")
    expect(page.get_by_role("checkbox")).to_have_count(2)
    for box in page.get_by_role("checkbox").all():
        box.check()
    lab.api("runs", {"task": 2, "kind": "demos", "config": {"count": 1}})  # ticks outlive a live update
    page.get_by_role("button", name="Compare ticked").click()
    expect(page.locator("#differences thead th").last).to_have_text("seed")
    expect(page.locator("#differences tbody tr")).to_have_count(2)
