"""csu-convert."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import command_line, tool
from csueval.core.errors import UsageError
from csueval.formats.scores.catalogue import FORMATS, WRITTEN


@tool("convert")
@click.argument("source", metavar="IN", type=options.PATH)
@click.argument("target", metavar="[OUT]", required=False)
@options.direction
@options.switch("--transpose", "IN's columns are the probes.")
@options.switch("--symmetric", "IN gives each pair one way only; use it both ways.")
@options.switch(
    "--labels-are-subjects",
    "IN's labels are subjects, and its diagonal is genuine; with --symmetric, is left out.",
)
@options.path("--list listed", "LIST", "The names of a bare square matrix, in order.")
@options.path("--probes", "LIST", "The names of a bare matrix's probes, in order.")
@options.path("--gallery", "LIST", "The names of its gallery images, in order.")
@options.path("--subjects", "LIST", "A list that says who is who, to store in OUT.")
@options.subject_folder
@options.pairs
@options.protocol
@options.lacking_pairs
@options.score_columns
@options.path("--mask", "FILE", "A BEE matrix's mask.  [default: the .mask beside it]")
@options.path("--true-pairs", "FILE", "PyEER's file of true pairs.")
@options.value("--variable", "NAME", "The array that holds the scores in a .mat or .npz file.")
@options.value(
    "--from format",
    "FORMAT",
    f"IN's format, if it is not evident: {', '.join(FORMATS)}.",
    options.one_of(*FORMATS),
)
@options.value(
    "--to",
    "FORMAT",
    f"OUT's format, if its name does not say: {', '.join(WRITTEN)}.",
    options.one_of(*WRITTEN),
)
@options.switch("--float32", "Round to single precision, as BEE needs.")
@options.switch("--info", "Say what IN is, and write nothing.")
@options.style
def command(source: Path, target: str | None, info: bool, style: str | None, **given: Any) -> None:
    """Convert scores from one format to another.

    Text may be compressed (.gz, .bz2, .xz), and - is standard input or output. With --pairs, OUT
    has the scores of just those pairs, by name, and IN may be bare scores in their order.
    """
    from csueval.tools.conversion import convert, describe, read_options

    if info == bool(target):
        raise UsageError("give OUT, or --info; not both.")
    options.join_direction(given)
    if target:
        return convert(source, target, command=command_line(), **given)
    from csueval.formats.output import write_lines
    from csueval.formats.text.streams import STANDARD_STREAM
    from csueval.formats.text.whose_columns import whose_columns
    from csueval.report.info import info_text

    if any([given.pop("pairs"), given.pop("protocol"), given.pop("failures")]):
        raise UsageError("--info is about IN alone. Leave out --pairs, --protocol and --failures.")
    given["columns"] = whose_columns(given["columns"]).systems
    for_output = ("subjects", "subject_folder", "to", "float32")
    about = {key: value for key, value in given.items() if key not in for_output}
    record = describe(source, read_options(**about))
    write_lines(STANDARD_STREAM, [info_text(str(source), record, style or "table")])
