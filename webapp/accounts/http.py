from django.http import HttpRequest

from webapp.accounts.models import User


class SignedInRequest(HttpRequest):
    """The type of a request that has passed LoginRequiredMiddleware or the API's token check."""

    user: User
