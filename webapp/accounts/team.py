"""Invitations and roles. Only an operator changes them."""

import secrets
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from pivotcore.specs.errors import InputError
from webapp.accounts.models import Invitation, Role, User
from webapp.accounts.services import OWNER, digest_of

INVITATION_LIFETIME = timedelta(days=7)


def open_invitations() -> QuerySet[Invitation]:
    recent = Invitation.objects.filter(created_at__gt=timezone.now() - INVITATION_LIFETIME)
    return recent.select_related("created_by").order_by("-pk")


def invitation_for(secret: str) -> Invitation | None:
    return open_invitations().filter(digest=digest_of(secret)).first()


def invitation_link(request: HttpRequest, secret: str) -> str:
    return request.build_absolute_uri(reverse("join", args=[secret]))


def invite(operator: User, role: Role) -> str:
    _require_operator(operator)
    secret = secrets.token_hex(24)
    Invitation.objects.create(role=role, digest=digest_of(secret), created_by=operator)
    return secret


def revoke_invitation(operator: User, invitation_id: int) -> None:
    _require_operator(operator)
    Invitation.objects.filter(pk=invitation_id).delete()


@transaction.atomic
def accept(invitation: Invitation, newcomer: User) -> User:
    # Of two requests that race with one link, only one deletes a row.
    if not invitation.delete()[0]:
        raise PermissionDenied("That invitation has been used already.")
    newcomer.role = invitation.role
    newcomer.save()
    return newcomer


@transaction.atomic
def change_member(operator: User, member: User, role: Role, is_active: bool) -> None:
    _require_operator(operator)
    if member.username == OWNER:
        raise InputError("role: the owner stays an operator, so that whoever holds the data folder can always get in")
    member.role, member.is_active = role, is_active
    member.save(update_fields=["role", "is_active"])
    if not is_active:
        member.tokens.all().delete()
    if not (is_active and member.is_operator):
        member.invitations.all().delete()


def _require_operator(user: User) -> None:
    if not user.is_operator:
        raise PermissionDenied("Only an operator manages the team.")
