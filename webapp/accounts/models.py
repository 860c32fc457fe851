from django.contrib.auth.models import AbstractUser
from django.db import models


class Role(models.TextChoices):
    VIEWER = "viewer"  # reads everything
    RESEARCHER = "researcher"  # also edits the catalog, launches, cancels, and deletes their own runs
    OPERATOR = "operator"  # also deletes anyone's runs and manages the team


class User(AbstractUser):
    role = models.CharField(max_length=16, choices=Role, default=Role.VIEWER)

    @property
    def can_write(self) -> bool:
        return self.role != Role.VIEWER

    @property
    def is_operator(self) -> bool:
        return self.role == Role.OPERATOR


class Token(models.Model):
    """A secret that stands for a user. Only its digest is kept, so a copy of the database lets nobody in."""

    class Purpose(models.TextChoices):
        API = "api"
        SIGN_IN = "sign-in"

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    purpose = models.CharField(max_length=16, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.purpose} token {self.pk}"


class Invitation(models.Model):
    """Lets one person make an account with a role. As with a token, only the link's digest is kept."""

    role = models.CharField(max_length=16, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(User, models.CASCADE, related_name="invitations")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"invitation {self.pk}"


class PasswordAttempt(models.Model):
    """Kept in the database, so that every web process counts the same ones and a restart forgets none."""

    name_digest = models.CharField(max_length=64, db_index=True)  # people type passwords into the name field
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"password attempt {self.pk}"
