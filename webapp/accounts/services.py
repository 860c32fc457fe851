"""Issuing and redeeming tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.db.models import QuerySet
from django.utils import timezone

from pivotcore.specs.base import InputError
from webapp.accounts.models import Token, User

SIGN_IN_LIFETIME = timedelta(hours=24)


def user_named(username: str | None) -> User:
    """That user or, without a name, the owner: whoever can read the data folder. The owner starts with no password."""
    if username is None:
        return User.objects.get_or_create(username="owner", defaults={"password": make_password(None)})[0]
    if user := User.objects.filter(username=username).first():
        return user
    raise InputError(f"--user: nobody is called {username!r}")


def issue_token(user: User, purpose: Token.Purpose) -> str:
    secret = secrets.token_hex(24)
    Token.objects.create(user=user, purpose=purpose, digest=_digest(secret))
    return secret


def revoke_token(user: User, token_id: int) -> None:
    user.tokens.filter(pk=token_id).delete()


def api_user(secret: str) -> User | None:
    token = _matching(secret, Token.Purpose.API).first()
    return token.user if token else None


def redeem_sign_in(secret: str) -> User | None:
    token = _matching(secret, Token.Purpose.SIGN_IN).filter(created_at__gt=timezone.now() - SIGN_IN_LIFETIME).first()
    # Of two requests that race with one link, only one deletes a row.
    return token.user if token and token.delete()[0] else None


def _matching(secret: str, purpose: Token.Purpose) -> QuerySet[Token]:
    return Token.objects.select_related("user").filter(digest=_digest(secret), purpose=purpose, user__is_active=True)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
