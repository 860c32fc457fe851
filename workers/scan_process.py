"""The process for one scan: `python -m workers.scan_process SECONDS BYTES FILE [UNIT]`, in an empty folder.

Without a unit it measures the file, and with one it splits it into convex pieces. It leaves files as its answer.
"""

import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import cast

from pydantic import BaseModel

from pivotcore.rearrange.decomposition import write_object
from pivotcore.rearrange.scans import coarse_copy, read_scan
from pivotcore.specs.errors import InputError
from pivotcore.specs.scans import Drawing
from pivotcore.specs.units import Unit
from workers import scan_files


def answer(path: Path, unit: Unit | None) -> tuple[BaseModel, Drawing]:
    scan = read_scan(path)
    if unit:
        return write_object(scan, unit, Path(scan_files.PIECES))
    return scan.measures, Drawing(pieces=[coarse_copy(scan)])


def main(seconds: str, most_bytes: str, path: str, unit: str | None = None) -> None:
    signal.setitimer(signal.ITIMER_REAL, float(seconds))  # ends it even inside CoACD, and if the worker has died
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # it has a lower limit already
        resource.setrlimit(resource.RLIMIT_DATA, (int(most_bytes), int(most_bytes)))
    try:
        result, drawing = answer(Path(path), cast(Unit | None, unit))
    except InputError as error:
        Path(scan_files.CAUSE).write_text(str(error).removeprefix(f"{path}: "), encoding="utf-8")
        return
    Path(scan_files.DRAWING).write_text(drawing.model_dump_json(), encoding="utf-8")
    Path(scan_files.RESULT).write_text(result.model_dump_json(), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
