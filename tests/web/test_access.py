import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from webapp.accounts.models import Invitation, Token
from webapp.accounts.services import api_user, issue_token
from webapp.api import api as ninja_api
from webapp.urls import urlpatterns

OPEN_TO_ALL = {"sign-in", "sign-in/<str:secret>", "join/<str:secret>", "healthz", "api/"}
PAGES = [re.sub("<.*?>", "1", route) for url in urlpatterns if (route := str(url.pattern)) not in OPEN_TO_ALL]
OPERATIONS = [
    (method, re.sub("{.*?}", "1", path.replace("{action}", "cancel")))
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


def test_a_viewer_can_change_nothing_but_their_own_account(as_role, pipeline):
    client, api = as_role("viewer")
    own = ("cells/1/stop", "account", "sign-out")  # and anyone may stop a robot
    assert {page: client.post(f"/{page}").status_code for page in PAGES if not page.startswith(own)} == {
        page: 403 for page in PAGES if not page.startswith(own)
    }
    changes = [(method, path) for method, path in OPERATIONS if method != "get" and "tokens" not in path]
    assert {api(method, path.removeprefix("/api/")).status_code for method, path in changes} == {403}
    assert api("post", "tokens").status_code == 201
    page = client.get(pipeline.get_absolute_url())
    assert page.status_code == 200
    assert "Cancel" not in page.text


def test_an_invitation_gives_its_role_once(api, as_role):
    assert as_role("researcher")[1]("post", "invitations", {"role": "operator"}).status_code == 403
    link = api("post", "invitations", {"role": "researcher"}).json()["link"]
    account = {"username": "mika", "password1": "stand the box up", "password2": "stand the box up"}
    assert Client().post(link, account, follow=True).context["user"].role == "researcher"
    assert Client().post(link, account | {"username": "other"}).status_code == 403


def test_a_revoked_or_old_invitation_lets_nobody_in(api):
    links = [api("post", "invitations", {"role": "viewer"}).json()["link"] for _ in range(2)]
    api("delete", f"invitations/{api('get', 'invitations').json()[0]['id']}")
    assert [Client().get(link).status_code for link in links] == [200, 403]
    Invitation.objects.update(created_at=F("created_at") - timedelta(days=8))
    assert Client().get(links[0]).status_code == 403


def test_a_removed_member_loses_session_and_tokens_and_the_owner_stays(api, as_role, owner):
    client, their_api = as_role("operator")
    assert their_api("put", f"users/{owner.pk}", {"role": "viewer"}).status_code == 422
    api("put", f"users/{api('get', 'users').json()[-1]['id']}", {"role": "operator", "is_active": False})
    assert their_api("get", "runs").status_code == 401
    assert client.get("/runs").status_code == 302


def test_guessing_passwords_is_cut_off(client, owner, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    owner.set_password("stand the box up")
    owner.save()
    for guess in range(5):
        client.post("/sign-in", {"username": "owner", "password": guess})
    assert "Too many attempts" in client.post("/sign-in", {"username": "owner", "password": "stand the box up"}).text


def test_the_api_reference_loads_nothing_from_elsewhere(signed_in):
    sources = re.findall(r'(?:src|href)="(.*?)"', signed_in.get("/api/docs").text)
    assert sources
    assert all(source.startswith("/static/") for source in sources)
