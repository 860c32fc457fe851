"""The error for bad input. It imports no dependency, so that the command line can start without pydantic."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that the user can correct. The message names the field or file."""


@contextmanager
def refusing_os_errors(name: object) -> Iterator[None]:
    """A missing file, a full disk or a port in use becomes an InputError that starts with `name`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
