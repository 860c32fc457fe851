"""The HTTP API. Programs send a bearer token; the app's own pages use their session."""

import re
from collections.abc import Callable

from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, ValidationError
from ninja.security import HttpBearer, SessionAuth

from pivotcore.specs.errors import InputError
from webapp.accounts.api import router as team_router
from webapp.accounts.api import tokens_router
from webapp.accounts.http import check_role
from webapp.accounts.models import User
from webapp.accounts.services import api_user
from webapp.catalog.api import router as catalog_router
from webapp.compare.api import router as compare_router
from webapp.launch.api import router as launch_router
from webapp.refusals import UNAVAILABLE
from webapp.runs.api import router as runs_router
from webapp.shapes.api import router as shapes_router
from webapp.spec_form import messages_by_key
from webapp.studies.api import router as studies_router


class AnyRoleTokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := api_user(token):
            request.user = user
        return user


class TokenAuth(AnyRoleTokenAuth):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := super().authenticate(request, token):
            check_role(user, request.method)
        return user


class ReadingSessionAuth(SessionAuth):
    """Pages only read through the API. Refusing their cookie for the rest leaves nothing to forge."""

    def authenticate(self, request: HttpRequest, key: str | None) -> object:
        return super().authenticate(request, key) if request.method == "GET" else None


AUTH = (TokenAuth(), ReadingSessionAuth(csrf=False))


def authenticated(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Ninja leaves its schema and reference page open unless they are wrapped."""

    def guarded(request: HttpRequest) -> HttpResponse:
        is_known = any(check(request) for check in AUTH)
        return view(request) if is_known else api.on_exception(request, AuthenticationError())

    return guarded


api = NinjaAPI(
    title="Pivot Lab",
    urls_namespace="api",
    auth=AUTH,
    docs_decorator=authenticated,
    docs=Swagger(settings={"validatorUrl": None}),
)
api.add_router("", catalog_router)
api.add_router("", shapes_router)
api.add_router("", runs_router)
api.add_router("", launch_router)
api.add_router("", compare_router)
api.add_router("", studies_router)
api.add_router("", team_router)
api.add_router("", tokens_router, auth=AnyRoleTokenAuth())


@api.exception_handler(PermissionDenied)
def forbid(request: HttpRequest, error: PermissionDenied) -> HttpResponse:
    return JsonResponse({"detail": str(error)}, status=403)


@api.exception_handler(OperationalError)
def apologise(request: HttpRequest, error: OperationalError) -> HttpResponse:
    return JsonResponse({"detail": UNAVAILABLE}, status=503)


@api.exception_handler(InputError)
def refuse(request: HttpRequest, error: InputError) -> HttpResponse:
    return JsonResponse({"detail": str(error)}, status=422)


@api.exception_handler(ValidationError)
def refuse_invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    # Ninja puts where the value came from, and for a body the argument's name, before the field's own key.
    messages = messages_by_key(error.errors)
    named = (f"{re.sub(r'^(body[.]){1,2}|^query[.]', '', key)}: {text}" for key, text in messages.items())
    return refuse(request, InputError("; ".join(named)))
