from typing import Any

from django.contrib.auth.forms import AuthenticationForm, UserCreationForm
from django.core.exceptions import ValidationError

from webapp.accounts import services
from webapp.accounts.models import User


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        username = self.cleaned_data.get("username", "")
        if not services.may_try_password(username):
            raise ValidationError(
                f"Too many attempts for this name. Wait {services.ATTEMPT_WINDOW_MINUTES} minutes, or use a link."
            )
        cleaned = super().clean()
        if self.user_cache:
            services.forget_password_attempts(username)
        return cleaned


class JoinForm(UserCreationForm):  # type: ignore[type-arg]  # not generic at run time
    class Meta:
        model = User
        fields = ("username",)
