import shutil

import pytest
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from pivotcore.specs.task import Task
from webapp.accounts.models import Token, User
from webapp.accounts.services import issue_token, user_named
from webapp.catalog.services import create_task
from webapp.launch.plan import Launch
from webapp.launch.services import start_pipeline

from .processes import Installation

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def browser_of(user):
    client = Client()
    client.force_login(user)
    return client


def api_of(user):
    """Call the API as a script would: a token, no cookies, and CSRF checks on."""
    client = Client(
        enforce_csrf_checks=True, headers={"Authorization": f"Bearer {issue_token(user, Token.Purpose.API)}"}
    )

    def call(method, path, body=None, file=None):
        if method == "get" or file:
            return getattr(client, method)(f"/api/{path}", file and {"file": file})
        return getattr(client, method)(f"/api/{path}", body or {}, content_type="application/json")

    return call


@pytest.fixture
def owner(db, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    return user_named(None)


@pytest.fixture
def signed_in(owner):
    return browser_of(owner)


@pytest.fixture
def api(owner):
    return api_of(owner)


@pytest.fixture
def as_role(owner):
    """A teammate's browser and API."""
    return lambda role: (browser_of(user := User.objects.create_user(role, role=role)), api_of(user))


@pytest.fixture
def task(owner):
    return create_task(Task(name="Tea box"), owner)


@pytest.fixture
def pipeline(task, owner):
    return start_pipeline(task, owner, Launch(preset="smoke"))


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("lab")) as installation:
        yield installation


@pytest.fixture
def page(lab):
    """Signed in. A script error, a failed request or one that leaves the app fails the test."""
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert executable, "these tests need Chromium; `make test` installs it"
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=executable).new_page()
        problems, ours = [], (lab.url, "data:", "blob:")
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(ours) or problems.append(request.url))
        page.on("response", lambda response: response.status in (200, 302, 304, 422) or problems.append(response))
        page.goto(lab.command("token", "--sign-in"))
        yield page
        assert problems == []
