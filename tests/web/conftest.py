import pytest
from django.test import Client

from pivotcore.specs.task import Task
from webapp.accounts.models import Token
from webapp.accounts.services import issue_token, user_named
from webapp.catalog.services import create_task
from webapp.runs.services import start_pipeline


@pytest.fixture
def owner(db, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    return user_named(None)


@pytest.fixture
def signed_in(owner):
    client = Client()
    client.force_login(owner)
    return client


@pytest.fixture
def api(owner):
    """Call the API as a script would: a token, no cookies, and CSRF checks on."""
    headers = {"Authorization": f"Bearer {issue_token(owner, Token.Purpose.API)}"}
    client = Client(enforce_csrf_checks=True, headers=headers)

    def call(method, path, body=None):
        if method == "get":
            return client.get(f"/api/{path}")
        return getattr(client, method)(f"/api/{path}", body, content_type="application/json")

    return call


@pytest.fixture
def task(owner):
    return create_task(Task(name="Tea box"), owner)


@pytest.fixture
def pipeline(task, owner):
    return start_pipeline(task, owner, "smoke", 0, {})
