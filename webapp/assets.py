"""Where the templates and static files are."""

from pathlib import Path

# A wheel carries them inside this package; a checkout keeps them beside it.
_PACKAGE = Path(__file__).resolve().parent
ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
