import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from webapp.accounts.models import Token
from webapp.accounts.services import api_user, issue_token
from webapp.api import api as ninja_api
from webapp.urls import urlpatterns

OPEN_TO_ALL = {"sign-in", "sign-in/<str:secret>", "healthz", "api/"}
PAGES = [re.sub("<.*?>", "1", route) for url in urlpatterns if (route := str(url.pattern)) not in OPEN_TO_ALL]
OPERATIONS = [
    (method, re.sub("{.*?}", "1", path))
    for path, methods in ninja_api.get_openapi_schema()["paths"].items()
    for method in methods
]


@pytest.mark.parametrize("page", PAGES)
def test_every_page_needs_a_sign_in(client, page):
    assert client.get(f"/{page}")["Location"].startswith("/sign-in")


@pytest.mark.parametrize(("method", "path"), [*OPERATIONS, ("get", "/api/openapi.json")])
def test_every_operation_needs_a_token(client, owner, method, path):
    assert client.generic(method.upper(), path).status_code == 401
    assert client.generic(method.upper(), path, headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_health_needs_nothing(client, db):
    assert client.get("/healthz").json() == {"status": "ok"}


def test_a_cookie_alone_can_read_but_not_write(owner, pipeline):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)
    assert client.get("/api/runs").status_code == 200
    assert client.post(f"/api/pipelines/{pipeline.pk}/cancel").status_code == 401
    assert client.post(f"/pipelines/{pipeline.pk}/cancel").status_code == 403


def test_a_sign_in_link_works_once(owner):
    link = f"/sign-in/{issue_token(owner, Token.Purpose.SIGN_IN)}"
    assert Client().get(link, follow=True).context["user"] == owner
    assert Client().get(link).status_code == 403


def test_an_old_link_has_expired(client, owner):
    link = f"/sign-in/{issue_token(owner, Token.Purpose.SIGN_IN)}"
    Token.objects.update(created_at=F("created_at") - timedelta(hours=25))
    assert client.get(link).status_code == 403


def test_a_token_serves_only_its_purpose_and_an_active_user(client, owner):
    secret = issue_token(owner, Token.Purpose.API)
    assert client.get(f"/sign-in/{secret}").status_code == 403
    assert api_user(issue_token(owner, Token.Purpose.SIGN_IN)) is None
    owner.is_active = False
    owner.save()
    assert api_user(secret) is None


def test_only_its_user_can_revoke_a_token(signed_in, owner, client, django_user_model):
    secret = signed_in.post("/account", {"action": "token"}).context["new_token"]
    revoke = f"/account/tokens/{owner.tokens.get().pk}/revoke"
    client.force_login(django_user_model.objects.create_user("teammate"))
    client.post(revoke)
    assert api_user(secret) == owner
    signed_in.post(revoke)
    assert api_user(secret) is None


def test_the_owner_has_no_password_until_one_is_set(signed_in, owner, client):
    assert not owner.has_usable_password()
    password = "stand the box up"
    signed_in.post("/account", {"action": "password", "new_password1": password, "new_password2": password})
    assert client.post("/sign-in", {"username": "owner", "password": password})["Location"] == "/"
