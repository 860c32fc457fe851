"""The error for bad input. It imports nothing, so that the command line can start without pydantic."""


class InputError(ValueError):
    """Input that the user can correct. The message names the field or file."""
