"""What a run leaves on disk, and the version that each such file carries."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, FiniteFloat

from pivotcore.specs.errors import InputError
from pivotcore.specs.skills import AnyTask

FORMAT_VERSION = 1
CHECKPOINT_FILE = "checkpoint.safetensors"  # in the folder of a training run, until it has finished
RECORD_FILE, LOG_FILE, METRICS_FILE = "run.json", "log.txt", "metrics.json"
SHAPES_LINK = "shapes"  # in the folder of a web app's pipeline, to the sets that its tasks can name
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)  # of a damaged zip file


def damaged(path: Path) -> InputError:
    return InputError(f"{path}: damaged, or not written by Pivot Lab")


def check_format_version(version: object, path: Path) -> None:
    if type(version) is not int:
        raise damaged(path)
    if version != FORMAT_VERSION:
        raise InputError(f"{path}: has format version {version}, and this Pivot Lab reads {FORMAT_VERSION}; upgrade it")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that then replaces `path` in one step, so that a crash never leaves half a file."""
    scratch = path.with_name(path.name + ".partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


class Versioned(BaseModel):
    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            values = json.loads(path.read_bytes())
            check_format_version(values["format_version"], path)
            return cls.model_validate(values)
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, RecursionError):
            raise damaged(path) from None

    def write(self, path: Path) -> None:
        with replacing(path) as scratch:
            scratch.write_text(self.model_dump_json(indent=2), encoding="utf-8")


class RunRecord(Versioned):
    """RECORD_FILE in each run's folder."""

    kind: str
    task: AnyTask
    config: dict[str, Any]
    versions: dict[str, str]  # of the packages that decide the result
    summary: dict[str, Any] | None = None  # set once the run has finished; always has `seconds`

    @classmethod
    def of(cls, run_folder: Path) -> Self:
        return cls.read(run_folder / RECORD_FILE)


class MetricRow(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    step: int
    seconds: FiniteFloat
    values: dict[str, float]


class StoredMetrics(Versioned):
    """The curves of a run that `pivotlab run` made. The web app keeps those of its runs in its database."""

    rows: list[MetricRow] = []
