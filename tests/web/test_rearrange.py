"""The `rearrange` skill in Chromium: a task, a smoke pipeline through real Redis and Celery, and other objects."""

import re
import zipfile

import trimesh
from playwright.sync_api import expect

from .processes import PATIENCE_S, wait_for


def upload_a_set(page, lab):
    content = trimesh.creation.box((100, 60, 50)).export(file_type="stl")
    form = {"name": "Kitchen", "files": {"name": "brick.stl", "mimeType": "model/stl", "buffer": content}}
    answer = page.request.post(
        f"{lab.url}/api/shapes", multipart=form, headers={"Authorization": f"Bearer {lab.token}"}
    )
    address = f"shapes/{answer.json()['id']}"
    wait_for(lambda: lab.api(address)["stage"] == "unconfirmed")
    lab.api(f"{address}/confirm", {"units": {"brick": "mm"}})
    wait_for(lambda: lab.api(address)["stage"] == "ready")


def wait_until_finished(page):
    expect(page.locator("h1 .status")).to_have_text(re.compile("finished|failed"), timeout=PATIENCE_S * 1000)
    assert page.locator(".stage .status").all_inner_texts() == ["finished"] * 3, page.locator("#log").inner_text()


def test_from_a_task_to_its_result_on_other_objects(page, lab):
    upload_a_set(page, lab)
    page.get_by_role("link", name="New task").click()
    page.get_by_role("link", name="Rearrange any object").click()
    page.get_by_label("Name").fill("Clutter")
    page.get_by_label("Mass", exact=True).fill("9")
    expect(page.get_by_role("alert")).to_contain_text("object.mass_kg")
    page.get_by_label("Mass", exact=True).fill("0.2")
    page.get_by_role("button", name="Save task").click()
    page.get_by_label("Preset").select_option("smoke")
    page.get_by_role("button", name="Train").click()
    wait_until_finished(page)
    expect(page.get_by_label("Result")).to_contain_text(re.compile(r"Student.*of 2 episodes.*unseen.*Teacher", re.S))
    expect(page.get_by_label("By goal")).to_contain_text("clean")
    expect(page.locator("episode-viewer .caption")).to_contain_text("Student")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download student policy").click()
    assert zipfile.ZipFile(download.value.path()).namelist() == ["student.safetensors", "run.json"]

    page.get_by_role("link", name="On other objects or another track").click()
    page.get_by_label("Meshes").select_option(label="Kitchen (1 object)")
    page.get_by_label("Evaluation").get_by_label("Track").select_option("three-views")
    expect(page.locator("#plan")).to_contain_text("1 pipeline, 1 run")
    page.get_by_role("button", name="Launch").click()
    wait_until_finished(page)
    expect(page.get_by_label("Result")).to_contain_text("three cameras")
    expect(page.get_by_label("By object")).to_contain_text("brick")
    again = lab.api("pipelines/2")["runs"][-1]
    assert (again["id"], again["task_values"]["object"]["meshes"]) == (4, "kitchen")
    stored = [path.read_bytes() for path in (lab.data / "runs/4").rglob("*") if path.is_file()]
    assert not any(bytes(lab.data) in content for content in stored)
