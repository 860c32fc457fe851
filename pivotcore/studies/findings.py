"""The parts of a report: claims with their verdicts, tables and charts."""

from dataclasses import dataclass, field
from enum import StrEnum

from pivotcore.specs.statistics import Estimate


class Verdict(StrEnum):
    """In the order in which they decide a claim of several parts."""

    WAITING = "Not finished"
    REFUTED = "Does not hold"
    OPEN = "Not within this budget"
    HOLDS = "Holds"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    evidence: tuple[str, ...] = ()


@dataclass(frozen=True)
class Claim:
    source: str  # the place in the paper, or "Ours"
    words: str
    finding: Finding


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""
    share: Estimate | None = None  # drawn as a bar
    url: str = ""


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[Cell]]


@dataclass(frozen=True)
class Series:
    name: str
    style: int  # the same for the same thing on every chart of a report
    x: list[float]
    y: list[float]
    band: tuple[list[float], list[float]] | None = None  # low and high


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    y_range: tuple[float, float] | None = None
    is_discrete: bool = False  # separate conditions, each with its interval, and not a curve


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    table: Table | None = None
    charts: list[Chart] = field(default_factory=list)


@dataclass(frozen=True)
class Analysis:
    claims: list[Claim]
    sections: list[Section]
