"""Who may send which request. A viewer only reads, unless a view says otherwise."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

from webapp.accounts.models import User

View = TypeVar("View", bound=Callable[..., Any])


class SignedInRequest(HttpRequest):
    """The type of a request that has passed LoginRequiredMiddleware or the API's token check."""

    user: User


def any_role(view: View) -> View:
    """For a view that changes only the user's own account."""
    vars(view)["any_role"] = True
    return view


def check_role(user: User, method: str | None) -> None:
    if method not in ("GET", "HEAD") and not user.can_write:
        raise PermissionDenied("A viewer cannot change anything. Ask an operator for the researcher role.")


class RoleMiddleware(MiddlewareMixin):
    def process_view(self, request: SignedInRequest, view: Callable[..., Any], *arguments: Any) -> None:
        if getattr(view, "login_required", True) and not getattr(view, "any_role", False):
            check_role(request.user, request.method)
