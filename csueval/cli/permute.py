"""csu-permute."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import tool, workers


@tool("permute")
@options.matrices
@options.protocol
@options.list_to_permute
@options.identity
@options.trials
@options.seed
@options.rank
@options.inference
@options.breakdown
@options.details
@click.option("--curve", is_flag=True, help="Print lower, mean and upper at every rank instead.")
@options.rules
@options.results
@options.jobs
def command(
    matrices: tuple[str, ...],
    rank: int,
    trials: int,
    seed: int,
    details: bool,
    curve: bool,
    style: str | None,
    output: Path | None,
    jobs: int | None,
    **given: Any,
) -> None:
    """Compare algorithms over many choices of probe and gallery.

    Each trial takes one probe and one gallery image of every subject. With a protocol, the rates
    for its probe sets stand in the same table. A matrix that knows its subjects needs no list.
    """
    from csueval.cli.results import deliver
    from csueval.formats.labels import label_systems
    from csueval.report.text import chosen_view
    from csueval.study.analysis import Analysis

    view = chosen_view(details, curve)
    analysis = Analysis.open(label_systems(matrices), **given, workers=workers(jobs))
    results = analysis.permute(rank=rank, trials=trials, seed=seed)
    deliver(results, style, output, analysis.files(), view)
