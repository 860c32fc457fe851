"""Ids that come as text, in a query or a form."""


def is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10
