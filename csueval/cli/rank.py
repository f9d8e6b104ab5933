"""csu-rank."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import tool


@tool("rank")
@options.matrices
@options.protocol
@options.gallery_and_probes
@options.embeddings
@options.identity
@click.option(
    "--rank",
    type=click.IntRange(1),
    multiple=True,
    metavar="N",
    help="The rank that counts as found; repeatable.  [default: 1]",
)
@click.option("--map", "precision", is_flag=True, help="Also report the mean average precision.")
@click.option(
    "--exclude-same",
    metavar="COLUMN",
    help="Pass over the mates that have their probe's value in this column of --covariates.",
)
@click.option(
    "--rules",
    type=options.one_of("market1501"),
    help="Follow this benchmark's rules, with people and cameras from the names.",
)
@options.inference
@options.breakdown
@options.details
@click.option("--curve", is_flag=True, help="Print the cumulative match curves instead.")
@click.option("--per-probe", is_flag=True, help="Print the rank of each probe instead.")
@options.rules
@options.results
def command(
    matrices: tuple[str, ...],
    rank: tuple[int, ...],
    precision: bool,
    rules: str | None,
    details: bool,
    curve: bool,
    per_probe: bool,
    style: str | None,
    output: Path | None,
    **given: Any,
) -> None:
    """Recognition rates for a gallery and probe sets.

    A matrix that knows its subjects needs no lists: its rows are the probes, and its columns
    the gallery. An image is never matched with itself, and ties count against the probe.
    Embeddings serve as a matrix, and are compared by cosine.
    """
    from csueval.cli.results import deliver
    from csueval.formats.labels import label_systems
    from csueval.report.text import chosen_view
    from csueval.study.analysis import Analysis

    view = chosen_view(details, curve, per_probe)
    analysis = Analysis.open(label_systems(matrices), **given)
    deliver(analysis.rank(rank, per_probe, precision, rules), style, output, analysis.files(), view)
