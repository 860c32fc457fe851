"""The folder that holds the database, the runs and the secret key."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

DEFAULT_DATA_DIR = Path("data")


def create_data_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / "static").mkdir(exist_ok=True)
    return folder.resolve()


def secret_key(folder: Path) -> str:
    """The key of this installation, made on first use."""
    path = folder / "secret-key"
    if not path.exists():
        # Linking a finished file is atomic, so processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as scratch, suppress(FileExistsError):
            scratch.write(secrets.token_urlsafe(50))
            scratch.flush()
            path.hardlink_to(scratch.name)
    return path.read_text().strip()
