"""Handing results to the user."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from csueval.cli.tool import log
from csueval.core.matrix import Matrix
from csueval.core.protocol import Protocol
from csueval.formats.output import protect_inputs, write_text
from csueval.formats.streams import STANDARD_STREAM
from csueval.report.render import render
from csueval.report.table import Table


def inputs(protocol: Protocol, matrices: Mapping[str, Matrix]) -> list[str]:
    return [*protocol.sources(), *(matrix.source for matrix in matrices.values())]


def deliver(
    tables: Callable[[], Sequence[Table]],
    record: Callable[[], Mapping[str, Any]],
    style: str,
    output: Path | None,
    read: Iterable[Path | str],
) -> None:
    """Write the tables in `style`, or the record if that is JSON."""
    if style == "json":
        text = json.dumps(record(), allow_nan=False) + "\n"
    else:
        made = tables()
        text = render(made, style)
        if style == "tsv":
            for note in (note for table in made for note in table.notes):
                log.info("%s", note)
    if output and output != STANDARD_STREAM:
        protect_inputs(output, read)
        write_text(output, text)
    else:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.flush()
