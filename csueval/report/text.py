"""Results in each format."""

import json
from pathlib import Path

from csueval.core.errors import Option, UsageError, choose, some
from csueval.core.results import Results
from csueval.report import records
from csueval.report.crossval import crossval_sheet
from csueval.report.rates import rates_sheet
from csueval.report.render import RENDERERS
from csueval.report.table import Sheet
from csueval.report.tidy import COLUMNS, as_tsv, tidy_rows
from csueval.report.verification import verification_sheet

_STYLE_BY_SUFFIX = {".tex": "latex", ".md": "markdown", ".tsv": "tsv", ".json": "json"}


def style_of(path: Path | None) -> str:
    return _STYLE_BY_SUFFIX.get(path.suffix.lower() if path else "", "table")


def chosen_view(details: bool, curve: bool, per_probe: bool = False) -> str:
    if details + curve + per_probe > 1:
        options = (Option(name, True) for name in ("details", "curve", "per_probe"))
        raise UsageError(f"give only one of {some(options)}.")
    return "details" if details else "curve" if curve else "probes" if per_probe else "answer"


def sheet(results: Results, view: str = "answer") -> Sheet:
    """`view` is answer, details, curve or probes."""
    if results.select("eer"):
        return verification_sheet(results, view)
    return crossval_sheet(results) if results.select("folds") else rates_sheet(results, view)


def record(results: Results) -> records.Record:
    if results.select("eer"):
        return records.verification_record(results)
    return (records.crossval_record if results.select("folds") else records.rates_record)(results)


def as_text(results: Results, style: str = "table", view: str = "answer") -> str:
    style = choose(style, [*RENDERERS, "tsv", "json"], "format")
    if style == "json":
        return json.dumps(record(results), allow_nan=False) + "\n"
    if style == "tsv":
        return as_tsv(COLUMNS, tidy_rows(results, curves=view == "curve"))
    return RENDERERS[style](sheet(results, view))
