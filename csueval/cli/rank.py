"""csu-rank."""

from typing import Any

from csueval.cli import options
from csueval.cli.tool import tool


@tool("rank")
@options.matrices
@options.protocol
@options.gallery_and_probes
@options.embeddings
@options.identity
@options.ranks
@options.retrieval
@options.inference
@options.decisions
@options.breakdown
@options.details
@options.switch("--curve", "Print the CMC: the rate at every rank.")
@options.per_probe
@options.rules
@options.results
@options.scheduler
@options.jobs
def command(**given: Any) -> None:
    """Compare recognition rates for a gallery and probe sets.

    A matrix that knows its subjects needs no lists: its rows are the probes, and its columns
    the gallery. An image is never matched with itself, and ties count against the probe.
    Embeddings serve as a matrix, and are compared by cosine.
    """
    from csueval.cli.analysis import print_analysis

    print_analysis("rank", **given)
