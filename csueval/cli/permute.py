"""csu-permute."""

from typing import Any

from csueval.cli import options
from csueval.cli.tool import tool


@tool("permute")
@options.matrices
@options.protocol
@options.list_to_permute
@options.embeddings
@options.identity
@options.trials
@options.seed
@options.ranks
@options.inference
@options.decisions
@options.breakdown
@options.details
@options.switch("--curve", "Print lower, mean and upper at every rank.")
@options.per_probe
@options.rules
@options.results
@options.jobs
def command(**given: Any) -> None:
    """Run CSU's permutation test, over many choices of probe and gallery.

    Each trial takes one probe and one gallery image of every subject. With a protocol, the rates
    for its probe sets come first. A matrix that knows its subjects needs no list.
    """
    from csueval.cli.analysis import print_analysis

    print_analysis("permute", **given)
