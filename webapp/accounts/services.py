"""Issuing and redeeming tokens, and counting password attempts."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.db.models import QuerySet
from django.utils import timezone

from pivotcore.specs.errors import InputError
from webapp.accounts.models import PasswordAttempt, Role, Token, User

OWNER = "owner"
SIGN_IN_LIFETIME = timedelta(hours=24)
MOST_PASSWORD_ATTEMPTS = 5
ATTEMPT_WINDOW_MINUTES = 15


def user_named(username: str | None) -> User:
    """That user or, without a name, the owner: whoever can read the data folder. The owner starts with no password."""
    if username is None:
        defaults = {"password": make_password(None), "role": Role.OPERATOR}
        return User.objects.get_or_create(username=OWNER, defaults=defaults)[0]
    if user := User.objects.filter(username=username).first():
        return user
    raise InputError(f"--user: nobody is called {username!r}")


def issue_token(user: User, purpose: Token.Purpose) -> str:
    secret = secrets.token_hex(24)
    Token.objects.create(user=user, purpose=purpose, digest=digest_of(secret))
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


def may_try_password(username: str) -> bool:
    """Counts the attempt before the password is checked, so that guesses sent together cannot slip past."""
    PasswordAttempt.objects.filter(created_at__lt=timezone.now() - timedelta(minutes=ATTEMPT_WINDOW_MINUTES)).delete()
    attempt = PasswordAttempt.objects.create(name_digest=digest_of(username))
    if PasswordAttempt.objects.filter(name_digest=attempt.name_digest).count() <= MOST_PASSWORD_ATTEMPTS:
        return True
    attempt.delete()
    return False


def forget_password_attempts(username: str) -> None:
    PasswordAttempt.objects.filter(name_digest=digest_of(username)).delete()


def _matching(secret: str, purpose: Token.Purpose) -> QuerySet[Token]:
    return Token.objects.select_related("user").filter(digest=digest_of(secret), purpose=purpose, user__is_active=True)


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
