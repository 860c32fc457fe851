from datetime import datetime

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router, Schema, Status

from pivotcore.specs.base import Spec
from webapp.accounts import services, team
from webapp.accounts.http import SignedInRequest
from webapp.accounts.models import Invitation, Role, Token, User

router = Router(tags=["team"])
tokens_router = Router(tags=["team"])  # open to every role


class MemberOut(Schema):
    id: int
    username: str
    role: Role
    is_active: bool


class InvitationIn(Spec):
    role: Role


class MemberIn(InvitationIn):
    is_active: bool = True


class TokenOut(Schema):
    id: int
    created_at: datetime


class InvitationOut(TokenOut):
    role: Role


@router.get("/users", response=list[MemberOut])
def list_members(request: HttpRequest) -> QuerySet[User]:
    return User.objects.order_by("pk")


@router.put("/users/{int:user_id}", response=MemberOut)
def change_member(request: SignedInRequest, user_id: int, body: MemberIn) -> User:
    """For operators. Making a user inactive revokes their tokens."""
    team.change_member(request.user, member := get_object_or_404(User, pk=user_id), body.role, body.is_active)
    return member


@router.post("/invitations", response={201: dict[str, str]})
def invite(request: SignedInRequest, body: InvitationIn) -> Status[dict[str, str]]:
    """For operators. Answers with the `link`, which works once."""
    return Status(201, {"link": team.invitation_link(request, team.invite(request.user, body.role))})


@router.get("/invitations", response=list[InvitationOut])
def list_invitations(request: HttpRequest) -> QuerySet[Invitation]:
    return team.open_invitations()


@router.delete("/invitations/{int:invitation_id}", response={204: None})
def revoke_invitation(request: SignedInRequest, invitation_id: int) -> Status[None]:
    team.revoke_invitation(request.user, invitation_id)
    return Status(204, None)


@tokens_router.post("/tokens", response={201: dict[str, str]})
def issue_token(request: SignedInRequest) -> Status[dict[str, str]]:
    """Answers with the `token`, which is not shown again."""
    return Status(201, {"token": services.issue_token(request.user, Token.Purpose.API)})


@tokens_router.get("/tokens", response=list[TokenOut])
def list_tokens(request: SignedInRequest) -> QuerySet[Token]:
    return request.user.tokens.filter(purpose=Token.Purpose.API).order_by("-pk")


@tokens_router.delete("/tokens/{int:token_id}", response={204: None})
def revoke_token(request: SignedInRequest, token_id: int) -> Status[None]:
    services.revoke_token(request.user, token_id)
    return Status(204, None)
