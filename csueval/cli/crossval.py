"""csu-crossval."""

from typing import Any

from csueval.cli import options
from csueval.cli.tool import tool


@tool("crossval")
@options.matrices
@options.list_to_permute
@options.embeddings
@options.identity
@options.value("--folds", "N", "Folds in each run.  [default: 10]", int, default=10)
@options.value("--runs", "N", "Runs, each with new folds.  [default: 20]", int, default=20)
@options.value("-k", "N", "Neighbours that vote.  [default: 1]", int, default=1)
@options.seed
@options.inference
@options.details
@options.rules
@options.results
@options.jobs
def command(**given: Any) -> None:
    """Cross-validate a nearest-neighbour classifier.

    Each image is classified by its nearest neighbours outside its own fold. All matrices share
    the same folds, and are compared on their mean rates.
    """
    from csueval.cli.analysis import print_analysis

    print_analysis("crossval", **given)
