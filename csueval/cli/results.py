"""Handing results to the user."""

from collections.abc import Iterable
from pathlib import Path

from csueval.cli.tool import log
from csueval.core.results import Results
from csueval.formats.output import protect_inputs, write_lines
from csueval.formats.streams import STANDARD_STREAM
from csueval.report.text import as_text, sheet, style_of


def deliver(
    results: Results,
    style: str | None,
    output: Path | None,
    read: Iterable[Path | str],
    view: str = "answer",
) -> None:
    style = style or style_of(output)
    if output:
        protect_inputs(output, read)
    write_lines(output or STANDARD_STREAM, [as_text(results, style, view)])
    if style in ("tsv", "latex"):  # They have no place for these.
        shown = sheet(results)
        for line in (*shown.inputs, *(shown.caveats if style == "tsv" else ())):
            log.info("%s", line)
