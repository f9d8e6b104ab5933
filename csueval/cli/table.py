"""csu-table."""

from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import log, tool


@tool("table")
@click.argument("results", metavar="[NAME=]RESULTS.tsv...", nargs=-1, required=True)
@options.value(
    "--measure measures",
    "MEASURE",
    "Show this wherever it was measured, such as eer, tar@1e-4, rank@5 or map; repeatable.  "
    "[default: each benchmark's usual ones]",
    multiple=True,
)
@options.switch("--mean", "Add the mean over the benchmarks that show the same measure.")
@options.path(
    "--published",
    "FILE",
    "Add the rows of this table, untested. It has the column algorithm, and one for each "
    "benchmark.",
)
@click.option(
    "--format",
    "style",
    type=options.one_of("table", "markdown", "latex"),
    help="How to write the table.  [default: by -o's extension, else table]",
)
@options.output_file
def command(results: tuple[str, ...], **given: Any) -> None:
    """Join saved results into one table of algorithms by benchmarks.

    Each file has one benchmark or more, from csu-rank, csu-permute or csu-verify with -o NAME.tsv.
    The best value of a column is in bold, and letters show the significant differences.
    """
    from csueval.formats.labels import label_files
    from csueval.formats.text.streams import STANDARD_STREAM
    from csueval.tools.tabling import write_table

    write_table(label_files(results), **given)
    if given["output"] not in (None, STANDARD_STREAM):
        log.info("Wrote %s.", given["output"])
