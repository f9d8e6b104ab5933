"""csu-crossval."""

from pathlib import Path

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
    listed: Path,
    folds: int,
    runs: int,
    k: int,
    seed: int,
    failures: str,
    allow_worse_than_chance: bool,
    style: str | None,
    output: Path | None,
) -> None:
    """Cross-validate a nearest-neighbour classifier.

    Each image is classified by its nearest neighbours outside its own fold. All matrices share
    the same folds.
    """
    from csueval.cli.results import deliver, inputs
    from csueval.evaluate.crossval import cross_validation
    from csueval.evaluate.search import Rules
    from csueval.report.crossval import CrossValidatedRates
    from csueval.study.evaluation import open_matrices

    chosen = options.chosen_protocol(permute=listed)
    assert chosen.permute
    opened = open_matrices(matrices, chosen)
    rules = Rules(failures, allow_worse_than_chance)
    validated = cross_validation(
        opened, chosen.permute, folds=folds, runs=runs, k=k, seed=seed, rules=rules
    )
    deliver(CrossValidatedRates(validated), style, output, inputs(chosen, opened))
