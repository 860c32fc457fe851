"""Every feature through each interface, on a usual and a tenfold input. Linux only.

Run as `python -m benchmarks.interfaces`. docs/speed.md gives the method.
"""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.interfaces.passes import PARTS, time_all
from benchmarks.interfaces.table import summary, table

EVERY_ROW = Path(__file__).parents[2] / "build/interfaces.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parts = parser.parse_args().only
    os.environ.pop("DATABASE_URL", None)  # it would fill a database that is in use
    EVERY_ROW.parent.mkdir(exist_ok=True)
    print("Timing the usual size.", file=sys.stderr)
    usual = time_all(1, parts)
    EVERY_ROW.write_text(table(usual, {}) + "\n")
    print("Timing ten times that.", file=sys.stderr)
    tenfold = time_all(10, parts)
    EVERY_ROW.write_text(table(usual, tenfold) + "\n")
    print(f"{summary(usual, tenfold)}\n\nEvery row is in {EVERY_ROW}")


if __name__ == "__main__":
    main()
