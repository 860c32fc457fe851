"""A report as files. The command line writes them too, so nothing here needs Django's settings or a database."""

import csv
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from django.template import Context, Engine

from pivotcore.specs.stored import replacing
from pivotcore.studies.findings import Table
from pivotcore.studies.report import MARKDOWN_FILE, REPORT_FILE, RESULTS_FILE, Report
from webapp.assets import ASSETS
from webapp.studies.drawing import drawings

STYLESHEETS = ("tokens", "layout", "runs", "studies")


def report_context(report: Report) -> dict[str, Any]:
    """For `studies/_report.html`."""
    return {"report": report, "sections": [(section, drawings(section.charts)) for section in report.analysis.sections]}


@cache
def _engine() -> Engine:
    return Engine(dirs=[str(ASSETS / "templates")])


def as_html(report: Report) -> str:
    """One file that loads nothing and runs no script."""
    css = "".join((ASSETS / "static" / "css" / f"{name}.css").read_text(encoding="utf-8") for name in STYLESHEETS)
    context = Context(report_context(report) | {"css": css}, use_l10n=False, use_tz=False)
    return str(_engine().get_template("studies/export.html").render(context))


def as_markdown(report: Report) -> str:
    """The claims and tables, without the charts."""
    study, analysis = report.study, report.analysis
    claims = [
        (claim.words, claim.source, f"**{claim.finding.verdict}**", "<br>".join(claim.finding.evidence))
        for claim in analysis.claims
    ]
    parts = [f"## `{study.name}`: {study.question}", f"{study.method} {report.budget}".strip()]
    parts.append(_markdown_table(["Claim", "From", "Here", "Evidence, with 95% intervals"], claims))
    for section in analysis.sections:
        if section.table:
            parts += [
                f"### {section.title}",
                section.text,
                _markdown_table(section.table.headings, list(_texts(section.table))),
            ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _texts(table: Table) -> Iterator[list[str]]:
    return ([", ".join(filter(None, [cell.text, cell.note])) for cell in row] for row in table.rows)


def _markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def write_documents(report: Report, folder: Path) -> None:
    for name, text in ((REPORT_FILE, as_html(report)), (MARKDOWN_FILE, as_markdown(report))):
        with replacing(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    with replacing(folder / RESULTS_FILE) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(report.rows())
