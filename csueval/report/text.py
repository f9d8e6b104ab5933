"""Results in each format."""

import json
from dataclasses import replace

from csueval.core.errors import Option, UsageError, choose, some
from csueval.core.options import Options
from csueval.core.results import Results
from csueval.report import records
from csueval.report.crossval import crossval_sheet
from csueval.report.identification import identification_sheet
from csueval.report.render import RENDERERS
from csueval.report.requirements import requirement_paragraphs, requirement_tables
from csueval.report.table import Sheet
from csueval.report.tidy import SEPARATORS, delimited, tidy_rows, with_notes
from csueval.report.verification import verification_sheet


def chosen_view(details: bool, curve: bool, per_probe: bool = False) -> str:
    if details + curve + per_probe > 1:
        options = (Option(name, True) for name in ("details", "curve", "per_probe"))
        raise UsageError(f"give only one of {some(options)}.")
    return "details" if details else "curve" if curve else "probes" if per_probe else "answer"


def sheet(results: Results, view: str = "answer", with_answer: bool = False) -> Sheet:
    """`view` is answer, details, curve or probes. The last two can follow the answer."""
    if results.select("folds"):
        return crossval_sheet(results, view)
    draw = verification_sheet if results.select("eer") else identification_sheet
    after_answer = with_answer and view in ("curve", "probes")
    shown = draw(results, "answer" if after_answer else view)
    tables = [*shown.tables, *requirement_tables(results)]
    tables += draw(results, view).tables if after_answer else []
    paragraphs = [*shown.conclusion, *requirement_paragraphs(results)]
    return replace(shown, tables=tables, conclusion=paragraphs)


def record(results: Results) -> records.Record:
    if results.select("eer"):
        return records.verification_record(results)
    return (records.crossval_record if results.select("folds") else records.rates_record)(results)


def as_text(
    results: Results, style: str = "table", view: str = "answer", with_answer: bool = False
) -> str:
    style = choose(style, [*RENDERERS, *SEPARATORS, "json"], "format")
    read = [note for note in results.notes if note.kind == "input"]
    if style == "json":
        files = [dict(zip(("sha256", "name"), note.text.split("  ", 1))) for note in read]
        return (
            json.dumps(record(results) | ({"inputs": files} if files else {}), allow_nan=False)
            + "\n"
        )
    if style in SEPARATORS:
        return delimited(tidy_rows(with_notes(results, read), curves=view == "curve"), style)
    return RENDERERS[style](sheet(results, view, with_answer))


def as_asked(results: Results, style: str, options: Options) -> str:
    view = chosen_view(options.details, options.curve, options.per_probe)
    return as_text(results, style, view, options.asks_more)
