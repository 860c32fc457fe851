"""Reading objects from a CSV or xlsx sheet, all or none."""

import csv
import io
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import IO, Any

from pydantic import ValidationError

from pivotcore.specs.errors import InputError
from pivotcore.specs.pipeline import with_overrides
from webapp.catalog.objects import ObjectSpec
from webapp.catalog.sheet_cells import UNITS, columns_of, could_be_thousands, decimal_mark, read_numbers
from webapp.spec_form import label_and_unit, messages_by_key

MAX_SHEET_BYTES = 1_000_000
MAX_UNPACKED_BYTES = 20_000_000
MAX_ROWS = 2000
MAX_COLUMNS = 100
MOST_PROBLEMS = 10
REQUIRED = ("name", *UNITS)
EXAMPLE_HEADER = "Name, Length (mm), Height (mm), Width (mm), Mass (g)"

Rows = list[list[str]]


class Exact(str):
    """The text of a cell that a workbook stores as a number, so that its point is certainly a decimal point."""


@dataclass
class Sheet:
    objects: list[ObjectSpec] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)


def read_objects(file: IO[bytes], filename: str) -> Sheet:
    content = file.read(MAX_SHEET_BYTES + 1)
    try:
        if len(content) > MAX_SHEET_BYTES:
            raise InputError(f"a sheet holds at most {MAX_SHEET_BYTES:,} bytes")
        tables = _workbook_tables(content) if content.startswith(b"PK\x03\x04") else _text_tables(content)
        with_header = [(rows, index) for rows in tables if (index := _header_index(rows)) is not None]
        if not with_header:
            raise InputError(f"found no header row; expected one such as: {EXAMPLE_HEADER}")
        if len(with_header) > 1:
            raise InputError("holds more than one table of objects; keep one")
        return _Table(*with_header[0]).read()
    except InputError as error:
        raise InputError(f"{filename}: {error}") from None


def _text_tables(content: bytes) -> list[Rows]:
    """The text split by each delimiter in use. Only the right one gives a header."""
    try:
        text = content.decode("utf-8-sig")
        return [_text_rows(text, delimiter) for delimiter in ",;\t|"]
    except (UnicodeDecodeError, csv.Error):
        raise InputError('neither UTF-8 text nor an xlsx workbook; save it as "CSV UTF-8" or as .xlsx') from None


def _text_rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = [[cell.strip() for cell in row] for row in reader]
    if (header := _header_index(rows)) is not None:
        # A stray quote swallows the rows after it, as far as the next quote or the end.
        for number, row in enumerate(rows[header:], start=header + 1):
            if any(line.count(delimiter) >= len(REQUIRED) - 1 for cell in row for line in cell.splitlines()[1:]):
                raise InputError(f"row {number}: a quote is not closed, so its cell takes in the rows below")
    return rows


def _workbook_tables(content: bytes) -> list[Rows]:
    import openpyxl  # 20 MB that most web processes never need

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        return [list(_workbook_rows(sheet)) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise InputError(f"cannot read it as an xlsx workbook: {error}") from None


def _workbook_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs store a wrong size
    for number, row in enumerate(sheet.iter_rows(values_only=True, max_col=MAX_COLUMNS)):
        if number > 10 * MAX_ROWS:
            raise ValueError(f"a sheet has more than {10 * MAX_ROWS} rows")
        yield [Exact(f"{cell:.15g}") if type(cell) in (int, float) else str(cell or "").strip() for cell in row]


def _header_index(rows: Rows) -> int | None:
    """The first row that names the most, as a title above it may name some too."""
    counts = [len({column.key for column in columns_of(row).values()}) for row in islice(rows, 100)]
    return counts.index(max(counts)) if max(counts, default=0) >= 2 else None


class _Table:
    def __init__(self, rows: Rows, header_index: int) -> None:
        self._header, self._header_number = rows[header_index], header_index + 1
        self._columns = columns_of(self._header)
        numbered = islice(enumerate(rows, start=1), header_index + 1, None)
        padding = [""] * len(self._header)
        self._rows = {number: row + padding[len(row) :] for number, row in numbered if any(row) and row != self._header}
        numeric = [place for place, column in self._columns.items() if column.key != "name"]
        cells = (row[place] for row in self._rows.values() for place in numeric)
        self._mark = decimal_mark(cell for cell in cells if not isinstance(cell, Exact))
        self._problems: dict[tuple[int | None, str], str] = {}  # the first of each kind in each column

    def read(self) -> Sheet:
        self._check_header()
        if not 0 < len(self._rows) <= MAX_ROWS:
            raise InputError(f"expected 1 to {MAX_ROWS} rows of objects below the header, got {len(self._rows)}")
        objects, row_of_name = [], dict[str, int]()
        for number, row in self._rows.items():
            if spec := self._read_row(number, row):
                objects.append(spec)
                if (first := row_of_name.setdefault(spec.name.casefold(), number)) != number:
                    self._note(number, self._places("name")[0], f"row {first} has the same name")
        if self._problems:
            raise InputError("; ".join(islice(self._problems.values(), MOST_PROBLEMS)))
        return Sheet(objects, [cell for place, cell in enumerate(self._header) if cell and place not in self._columns])

    def _check_header(self) -> None:
        for key in dict.fromkeys([*REQUIRED, *(column.key for column in self._columns.values())]):
            places = self._places(key)
            if not places:
                label = label_and_unit(key)[0].lower()
                raise InputError(f"row {self._header_number}: no column for the {label}; expected: {EXAMPLE_HEADER}")
            if [self._columns[place].end for place in places] not in ([None], [0, 1]):
                headings = " and ".join(repr(self._header[place]) for place in places)
                raise InputError(f"row {self._header_number}, column {headings}: give one column, or a min and a max")

    def _places(self, key: str) -> list[int]:
        places = (place for place, column in self._columns.items() if column.key == key)
        return sorted(places, key=lambda place: self._columns[place].end or 0)

    def _read_row(self, number: int, row: Sequence[str]) -> ObjectSpec | None:
        if any(row[len(self._header) :]):
            self._note(number, None, "has more cells than the header; is a decimal comma outside quotes?")
            return None
        values: dict[str, Any] = {}
        for key in dict.fromkeys(column.key for column in self._columns.values()):
            places = self._places(key)
            if key == "name":
                values[key] = " ".join(unicodedata.normalize("NFC", row[places[0]]).split())
            elif key in REQUIRED or any(row[place] for place in places):
                numbers = [found for place in places for found in self._numbers(number, place, row[place])]
                if numbers:
                    values[key] = numbers if len(set(numbers)) > 1 else numbers[0]
        try:
            return ObjectSpec.model_validate(with_overrides({}, values))
        except ValidationError as error:
            for key, message in messages_by_key(error.errors()).items():
                place = self._places(key)[0]
                hint = ". If it has a thousands separator, leave that out" if could_be_thousands(row[place]) else ""
                self._note(number, place, f"{row[place]!r:.60} as {key}: {message}{hint}")
            return None

    def _numbers(self, number: int, place: int, cell: str) -> list[float]:
        column = self._columns[place]
        try:
            return read_numbers(cell, column, "." if isinstance(cell, Exact) else self._mark)
        except ValueError as error:
            self._note(number, place, str(error))
            return []

    def _note(self, number: int, place: int | None, message: str) -> None:
        column = "" if place is None else f", column {place + 1} ({self._header[place]})"
        self._problems.setdefault((place, message), f"row {number}{column}: {message}")
