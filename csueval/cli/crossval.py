"""csu-crossval."""

from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import tool


@tool("crossval")
@options.matrices
@options.list_to_permute
@options.embeddings
@options.identity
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
@options.jobs
def command(**given: Any) -> None:
    """Cross-validate a nearest-neighbour classifier.

    Each image is classified by its nearest neighbours outside its own fold. All matrices share
    the same folds.
    """
    from csueval.cli.results import print_analysis

    print_analysis("crossval", **given)
