"""What the headings and cells of a sheet of objects mean."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

METRES = {"mm": "0.001", "cm": "0.01", "m": "1", "in": "0.0254"}
KILOGRAMS = {"g": "0.001", "kg": "1", "oz": "0.028349523125", "lb": "0.45359237"}
UNITS = {"length_m": METRES, "height_m": METRES, "width_m": METRES, "mass_kg": KILOGRAMS}
SPELLINGS = {
    **{
        f"{prefix}{word}{plural}": unit
        for prefix, unit in [("milli", "mm"), ("centi", "cm"), ("", "m")]
        for word in ("metre", "meter")
        for plural in ("", "s")
    },
    **{
        f"{word}{plural}": unit
        for word, unit in [("gram", "g"), ("kilogram", "kg"), ("ounce", "oz"), ("pound", "lb"), ("lb", "lb")]
        for plural in ("", "s")
    },
    **{"inch": "in", "inches": "in"},
}
QUANTITIES = {"length": "length_m", "height": "height_m", "width": "width_m", "mass": "mass_kg", "weight": "mass_kg"}
PAIRS = ("table", "wall", "finger")
ENDS = {"min": 0, "minimum": 0, "low": 0, "max": 1, "maximum": 1, "high": 1}
NAME_HEADINGS = (["name"], ["object"], ["item"], ["box"], ["object", "name"], ["item", "name"], ["box", "name"])
LONGEST_CELL = 100  # of numbers; the patterns below take quadratic time

_NUMBER = r"[+-]?(?:\d[\d.,' ]*|[.,]\d+)(?:e[+-]?\d+)?"
_CELL = re.compile(rf"({_NUMBER})\s*(?:(?:-|\N{{EN DASH}}|to)\s*({_NUMBER}))?\s*([a-z]*)")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Column:
    key: str  # dotted, as in an ObjectSpec
    unit: str = ""
    end: int | None = None  # 0 or 1 if it holds one end of a range


def columns_of(header: Sequence[str]) -> dict[int, Column]:
    """By place. A heading that only resembles one, such as "Weight class" or "Item", yields to a plain one."""
    columns = {place: column for place, heading in enumerate(header) if (column := _column_of(heading))}

    def is_plain(place: int) -> bool:
        key, unit = columns[place].key, columns[place].unit
        if key == "name":
            return "name" in header[place].casefold()
        return not unit or SPELLINGS.get(unit, unit) in UNITS[key]

    plain_keys = {column.key for place, column in columns.items() if is_plain(place)}
    return {place: column for place, column in columns.items() if is_plain(place) or column.key not in plain_keys}


def _column_of(heading: str) -> Column | None:
    """None for a column that says nothing about the object, such as notes."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", heading).casefold())
    if words in NAME_HEADINGS:
        return Column("name")
    end = next((ENDS[word] for word in words if word in ENDS), None)
    words = [word for word in words if word not in ENDS and word not in ("object", "box")]
    if "friction" in words:
        pair = [word for word in words if word not in ("friction", "coefficient", "of", "n")] or ["object"]
        return Column(f"friction.{pair[0]}", end=end) if len(pair) == 1 and pair[0] in (*PAIRS, "object") else None
    if words[1:2] == ["in"] and len(words) == 3:  # "Length in mm"
        del words[1]
    if words and words[0] in QUANTITIES and len(words) <= 2:
        return Column(QUANTITIES[words[0]], "".join(words[1:]), end)
    return None


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark of the numbers that leave no doubt, or nothing if there are none or they disagree."""
    numbers = (number for cell in cells for number in re.findall(r"[\d.,]*[.,]\d+", cell[:LONGEST_CELL]))
    marks = {re.findall("[.,]", number)[-1] for number in numbers if not _MAYBE_THOUSANDS.fullmatch(number)}
    return marks.pop() if len(marks) == 1 else ""


def read_numbers(cell: str, column: Column, mark: str) -> list[float]:
    """One number, or the ends of a range, in SI units. Raises a ValueError that says what to change."""
    if len(cell) > LONGEST_CELL:
        raise ValueError(f"holds {len(cell):,} characters, and a number or range has at most {LONGEST_CELL}")
    cell = unicodedata.normalize("NFKC", cell)
    found = _CELL.fullmatch(re.sub(r"\s+", " ", re.sub(r"^\[(.*?), +(.*)\]$", r"\1 to \2", cell)).casefold())
    if not found:
        raise ValueError(f"expected a number or a range such as 150-220, got {cell!r:.60}")
    *texts, own_unit = found.groups()
    scale = _scale(column, own_unit)
    # Only in grams can both readings of 1,200 be a box.
    if not mark and column.key == "mass_kg" and scale == Decimal(KILOGRAMS["g"]) and could_be_thousands(cell):
        raise ValueError(f"{cell!r:.60} could hold a decimal mark or a thousands separator; write it without either")
    return [float(_number(text.strip(), mark) * scale) for text in texts if text]


def could_be_thousands(cell: str) -> bool:
    return bool(_MAYBE_THOUSANDS.search(cell))


def _scale(column: Column, own_unit: str) -> Decimal:
    scales = UNITS.get(column.key, {"": "1"})
    units = {SPELLINGS.get(unit, unit) for unit in (column.unit, own_unit) if unit} or {""}
    if len(units) > 1:
        raise ValueError(f"the heading says {column.unit} and the cell says {own_unit}")
    if (unit := units.pop()) in scales:
        return Decimal(scales[unit])
    if not unit:
        raise ValueError(f"no unit; add one of {', '.join(scales)} to the heading, in brackets")
    raise ValueError(f"the unit {unit!r} does not fit; use {', '.join(scales) or 'none'}")


def _number(text: str, mark: str) -> Decimal:
    for point in (mark,) if mark else (".", ","):
        group = "," if point == "." else "."
        groups = f"{group if mark else ''}' "
        if re.fullmatch(rf"[+-]?(\d*|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)([{point}]\d*)?(e[+-]?\d{{1,2}})?", text):
            return Decimal(re.sub(f"[{groups}]", "", text).replace(point, "."))
    raise ValueError(f"cannot read {text!r:.60}; write it with one decimal mark and no thousands separator")
