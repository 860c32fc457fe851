"""Opening a data folder: Django set up on it, its database migrated, and tokens for its users."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.core.management import call_command
from django.db import DatabaseError
from django.urls import reverse

from pivotcore.specs.errors import InputError, refusing_os_errors
from webapp.data_folder import create_data_folder

ADDRESS_FILE = "address"


def open_installation(data: Path, with_example: bool = True) -> None:
    """Processes that start afterwards inherit the folder. Models can be imported only after this."""
    with refusing_os_errors(f"--data: {data}"):
        data = create_data_folder(data)
    os.environ.update(PIVOTLAB_DATA=str(data), DJANGO_SETTINGS_MODULE="webapp.settings")
    django.setup()
    from webapp.catalog.services import add_example_if_empty

    with (data / "migration.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # `up` and `token` may start together on a new folder
        try:
            call_command("migrate", verbosity=0, skip_checks=True)
        except DatabaseError as error:
            raise InputError(f"cannot use the database: {error}") from None
        if with_example:
            add_example_if_empty()


@contextmanager
def serving_alone(data: Path, url: str) -> Iterator[None]:
    """Keep a second `up` off this folder, and leave the address for sign-in links."""
    with (data / ADDRESS_FILE).open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"--data: {data} is already being served at {_address(data)}") from None
        file.truncate(0)
        file.write(url)
        file.flush()
        yield


def api_token(username: str | None) -> str:
    from webapp.accounts.models import Token
    from webapp.accounts.services import issue_token, user_named

    return issue_token(user_named(username), Token.Purpose.API)


def sign_in_link(data: Path, username: str | None) -> str:
    from webapp.accounts.models import Token
    from webapp.accounts.services import issue_token, user_named

    return _address(data) + reverse("sign-in-link", args=[issue_token(user_named(username), Token.Purpose.SIGN_IN)])


def _address(data: Path) -> str:
    """Where `up` last served the folder. Empty if it never has, as behind Docker Compose."""
    path = data / ADDRESS_FILE
    return path.read_text() if path.exists() else ""
