"""Handing results to the user."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from csueval.cli.tool import log
from csueval.core.protocol import Protocol
from csueval.core.scores import Matrix
from csueval.formats.output import protect_inputs, write_lines
from csueval.formats.scores.files import files_of
from csueval.formats.streams import STANDARD_STREAM
from csueval.report.printable import Printable

_STYLE_BY_SUFFIX = {".tex": "latex", ".md": "markdown", ".tsv": "tsv", ".json": "json"}


def inputs(
    protocol: Protocol, matrices: Mapping[str, Matrix], *others: Path | None
) -> list[Path | str]:
    files = [file for matrix in matrices.values() for file in files_of(Path(matrix.source))]
    return [*protocol.sources(), *files, *filter(None, others)]


def deliver(
    results: Printable, style: str | None, output: Path | None, read: Iterable[Path | str]
) -> None:
    style = style or _STYLE_BY_SUFFIX.get(output.suffix.lower() if output else "", "table")
    if output:
        protect_inputs(output, read)
    write_lines(output or STANDARD_STREAM, [results.to_text(style)])
    if style == "tsv":  # It has no place for the notes.
        for note in (
            note for table in results.tables() for note in (*table.notes, *table.findings)
        ):
            log.info("%s", note)
