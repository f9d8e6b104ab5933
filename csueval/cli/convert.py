"""csu-convert."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import command_line, log, tool
from csueval.core.errors import UsageError
from csueval.formats.scores.catalogue import FORMATS, WRITTEN


@tool("convert")
@click.argument("source", metavar="IN", type=options.PATH)
@click.argument("target", metavar="[OUT]", required=False)
@options.direction
@click.option("--transpose", is_flag=True, help="IN's columns are the probes.")
@click.option(
    "--symmetric", is_flag=True, help="IN gives each pair one way only; use it both ways."
)
@click.option(
    "--labels-are-subjects",
    is_flag=True,
    help="IN's labels are people, and its diagonal is genuine.",
)
@click.option(
    "--list",
    "listed",
    type=options.PATH,
    metavar="LIST",
    help="The names of a bare square matrix, in order.",
)
@click.option(
    "--probes",
    type=options.PATH,
    metavar="LIST",
    help="The names of a bare matrix's rows, in order.",
)
@click.option(
    "--gallery", type=options.PATH, metavar="LIST", help="The names of its columns, in order."
)
@click.option(
    "--subjects",
    type=options.PATH,
    metavar="LIST",
    help="A list that says who is who, to store in OUT.",
)
@click.option(
    "--mask",
    type=options.PATH,
    metavar="FILE",
    help="A BEE matrix's mask.  [default: the .mask beside it]",
)
@click.option("--true-pairs", type=options.PATH, metavar="FILE", help="PyEER's file of true pairs.")
@click.option(
    "--variable", metavar="NAME", help="The array that holds the scores in a .mat or .npz file."
)
@click.option(
    "--from",
    "format",
    type=options.one_of(*FORMATS),
    metavar="FORMAT",
    help=f"IN's format, if it is not evident: {', '.join(FORMATS)}.",
)
@click.option(
    "--to",
    type=options.one_of(*WRITTEN),
    metavar="FORMAT",
    help=f"OUT's format, if its name does not say: {', '.join(WRITTEN)}.",
)
@click.option("--float32", is_flag=True, help="Round to single precision, as BEE needs.")
@click.option("--info", is_flag=True, help="Say what IN is, and write nothing.")
@options.style
def command(
    source: Path,
    target: str | None,
    listed: Path | None,
    subjects: Path | None,
    to: str | None,
    float32: bool,
    info: bool,
    style: str | None,
    **about: Any,
) -> None:
    """Convert a matrix of scores from one format to another.

    Text may be compressed (.gz, .bz2, .xz), and - is standard input or output.
    """
    from csueval.formats.lists.samples import read_list
    from csueval.formats.scores.files import files_of, output_format, save_matrix
    from csueval.formats.scores.raw import Reading
    from csueval.study.conversion import describe, imported, in_single_precision

    if info == bool(target):
        raise UsageError("give OUT, or --info; not both.")
    if bool(about["probes"]) != bool(about["gallery"]) or (listed and about["probes"]):
        raise UsageError("give --list, or both --probes and --gallery.")
    if listed:
        about["probes"] = about["gallery"] = listed
    about["similarity"] = options.chosen_direction(about.pop("distance"), about["similarity"])
    reading = Reading(**about)
    if target is None:
        from csueval.cli.results import deliver
        from csueval.report.info import Info

        deliver(Info(str(source), describe(source, reading)), style, None, [])
        return
    output_format(target, to)
    matrix = imported(source, reading, read_list(subjects) if subjects else None, command_line())
    read = [path for path in (subjects, *about.values()) if isinstance(path, Path)]
    read += files_of(source, reading.format)
    save_matrix(in_single_precision(matrix) if float32 else matrix, target, to, read)
    log.info("Wrote %s: %s probes × %s gallery images.", target, *(f"{n:,}" for n in matrix.shape))
