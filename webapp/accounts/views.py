from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from webapp.accounts import services
from webapp.accounts.http import SignedInRequest
from webapp.accounts.models import Token


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := services.redeem_sign_in(secret):
        login(request, user)
    elif not request.user.is_authenticated:
        return render(request, "accounts/sign_in.html", {"link_is_spent": True}, status=403)
    return redirect("tasks")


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


@require_POST
def revoke_token(request: SignedInRequest, token_id: int) -> HttpResponse:
    services.revoke_token(request.user, token_id)
    return redirect("account")
