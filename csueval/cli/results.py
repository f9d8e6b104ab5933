"""Handing results to the user."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from csueval.cli.tool import log
from csueval.core.matrix import Matrix
from csueval.core.protocol import Protocol
from csueval.formats.output import protect_inputs, write_lines
from csueval.formats.streams import STANDARD_STREAM
from csueval.report.printable import Printable


def inputs(protocol: Protocol, matrices: Mapping[str, Matrix], *others: Path | None) -> list[str]:
    return [
        *protocol.sources(),
        *(matrix.source for matrix in matrices.values()),
        *(str(path) for path in others if path),
    ]


def deliver(
    results: Printable, style: str, output: Path | None, read: Iterable[Path | str]
) -> None:
    if output:
        protect_inputs(output, read)
    write_lines(output or STANDARD_STREAM, [results.to_text(style)])
    if style == "tsv":  # It has no place for the notes.
        for note in (
            note for table in results.tables() for note in (*table.notes, *table.findings)
        ):
            log.info("%s", note)
