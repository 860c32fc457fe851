"""Pages in Chromium, by its own clock, with their scripts in its cache."""

import os
import shutil
from functools import partial

from django.conf import settings
from playwright.sync_api import Page, sync_playwright

from benchmarks.interfaces.lab import Lab
from benchmarks.interfaces.timing import Timing, Timings, median_of, time_call
from tests.web.processes import descendants

PAINTED_MS = "performance.getEntriesByName('first-contentful-paint')[0]?.startTime"
CHARTED_MS = "document.querySelector('curve-chart .scatterlayer .trace') && performance.now()"


def time_browser(url: str, session_key: str, lab: Lab) -> Timings:
    compared = f"compare?sweep={lab.sweep}&kind=teacher&group=teacher.discount"
    views = {
        "Tasks": ("", PAINTED_MS),
        "Runs": ("runs", PAINTED_MS),
        "The launch form": (f"tasks/{lab.task}/launch", PAINTED_MS),
        "A set of scans": (f"shapes/{lab.scan_set}", PAINTED_MS),
        "A study": (f"studies/{lab.study}", PAINTED_MS),
        "A pipeline": (f"pipelines/{lab.pipeline}", PAINTED_MS),
        "A teacher, to its first chart": (f"runs/{lab.teacher}", CHARTED_MS),
        "A compared sweep, to its first chart": (compared, CHARTED_MS),
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 1200})
        page.context.add_cookies([{"name": settings.SESSION_COOKIE_NAME, "value": session_key, "url": url}])
        page.goto(url)
        return {
            name: median_of(partial(_load, page, f"{url}/{path}", moment)) for name, (path, moment) in views.items()
        }


def _load(page: Page, url: str, moment: str) -> Timing:
    """CPU time and memory are those of the renderers, until the page has loaded."""
    moments_ms = []

    def visit() -> None:
        page.goto(url, wait_until="commit")
        moments_ms.append(page.wait_for_function(moment).json_value())
        page.wait_for_load_state()

    renderers = [pid for pid, command in descendants(os.getpid()).items() if "--type=renderer" in command]
    return time_call(visit, renderers)._replace(wall_s=moments_ms[0] / 1000)
