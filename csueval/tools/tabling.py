"""From saved results to the paper's table."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from csueval.core.errors import UsageError
from csueval.formats.output import protect_inputs, write_lines
from csueval.formats.published import read_published
from csueval.formats.result_files import style_of
from csueval.formats.stored.results import read_results
from csueval.formats.text.streams import STANDARD_STREAM
from csueval.report.joined import joined_sheet
from csueval.report.render import RENDERERS


def write_table(
    files: Mapping[str, Path],
    output: Path | None = None,
    measures: Sequence[str] = (),
    style: str | None = None,
    mean: bool = False,
    published: Path | None = None,
) -> None:
    if (style := style_of(output, style)) not in RENDERERS:
        raise UsageError(f"the table is for reading. End {output} in .tex, .md or .txt.")
    if output:
        protect_inputs(output, [*files.values(), *filter(None, [published])])
    benchmarks = {name: read_results(path) for name, path in files.items()}
    sheet = joined_sheet(
        benchmarks, measures, mean, read_published(published) if published else None
    )
    write_lines(output or STANDARD_STREAM, [RENDERERS[style](sheet)])
