from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from pivotcore.specs.errors import InputError
from webapp.accounts import services, team
from webapp.accounts.forms import JoinForm
from webapp.accounts.http import SignedInRequest, any_role
from webapp.accounts.models import Role, Token, User


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := services.redeem_sign_in(secret):
        login(request, user)
    elif not request.user.is_authenticated:
        return render(request, "accounts/sign_in.html", {"link_is_spent": True}, status=403)
    return redirect("tasks")


@any_role
@never_cache
def account(request: SignedInRequest) -> HttpResponse:
    user, action = request.user, request.POST.get("action")
    form_class = PasswordChangeForm if user.has_usable_password() else SetPasswordForm
    form = form_class(user, request.POST if action == "password" else None)
    password_saved = form.is_valid()
    if password_saved:
        update_session_auth_hash(request, form.save())
        form = PasswordChangeForm(user)
    context = {
        "form": form,
        "password_saved": password_saved,
        "new_token": services.issue_token(user, Token.Purpose.API) if action == "token" else None,
        "tokens": user.tokens.filter(purpose=Token.Purpose.API).order_by("-pk"),
    }
    return render(request, "accounts/account.html", context)


@any_role
@require_POST
def revoke_token(request: SignedInRequest, token_id: int) -> HttpResponse:
    services.revoke_token(request.user, token_id)
    return redirect("account")


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = team.invitation_for(secret)
    form = JoinForm(request.POST or None, label_suffix="")
    if invitation and form.is_valid():
        login(request, team.accept(invitation, form.save(commit=False)))
        return redirect("tasks")
    context = {"invitation": invitation, "form": form}
    return render(request, "accounts/join.html", context, status=200 if invitation else 403)


@never_cache
@require_http_methods(["GET", "POST"])
def team_page(request: SignedInRequest) -> HttpResponse:
    role = request.POST.get("invite")
    context = {
        "link": role and team.invitation_link(request, team.invite(request.user, _role(role))),
        "members": User.objects.order_by("-is_active", "username"),
        "invitations": team.open_invitations(),
        "roles": Role.values,
        "owner": services.OWNER,
    }
    return render(request, "accounts/team.html", context)


@require_POST
def change_member(request: SignedInRequest, user_id: int) -> HttpResponse:
    member = get_object_or_404(User, pk=user_id)
    team.change_member(request.user, member, _role(request.POST.get("role", "")), "remove" not in request.POST)
    return redirect("team")


@require_POST
def revoke_invitation(request: SignedInRequest, invitation_id: int) -> HttpResponse:
    team.revoke_invitation(request.user, invitation_id)
    return redirect("team")


def _role(name: str) -> Role:
    if name not in Role.values:
        raise InputError(f"role: choose one of {', '.join(Role.values)}")
    return Role(name)
