from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    pass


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
