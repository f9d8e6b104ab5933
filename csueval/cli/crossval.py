"""csu-crossval."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import tool


@tool("crossval")
@options.matrices
@click.option(
    "--list",
    "listed",
    type=options.PATH,
    required=True,
    metavar="LIST",
    help="The images and their subjects.",
)
@options.subject_folder
@click.option(
    "--folds", type=int, default=10, metavar="N", help="Folds in each run.  [default: 10]"
)
@click.option(
    "--runs", type=int, default=20, metavar="N", help="Runs, each with new folds.  [default: 20]"
)
@click.option("-k", type=int, default=1, metavar="N", help="Neighbours that vote.  [default: 1]")
@options.seed
@options.rules
@options.results
def command(
    matrices: tuple[str, ...],
    folds: int,
    runs: int,
    k: int,
    seed: int,
    style: str | None,
    output: Path | None,
    **given: Any,
) -> None:
    """Cross-validate a nearest-neighbour classifier.

    Each image is classified by its nearest neighbours outside its own fold. All matrices share
    the same folds.
    """
    from csueval.cli.results import deliver
    from csueval.formats.labels import label_systems
    from csueval.study.analysis import Analysis

    analysis = Analysis.open(label_systems(matrices), **given)
    deliver(
        analysis.crossval(folds=folds, runs=runs, k=k, seed=seed), style, output, analysis.files()
    )
