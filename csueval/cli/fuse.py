"""csu-fuse."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import command_line, tool


@tool("fuse")
@click.argument("scores", nargs=-1, required=True, type=options.PATH)
@options.value("-o --output", "OUT", "The fused scores, such as a .h5 file.", required=True)
@click.option(
    "--rule",
    type=options.one_of("sum", "logistic"),
    default="sum",
    help="Add the z-scores, or write natural log-likelihood ratios by a logistic regression.  "
    "[default: sum]",
)
@options.path(
    "--train", "LIST", "The images to fit that on. Their subjects then count as in training."
)
@options.to
@options.pairs
@options.names
@options.direction
@options.score_columns
@options.lacking_pairs
def command(scores: tuple[Path, ...], output: str, **given: Any) -> None:
    """Fuse several algorithms' scores into one algorithm's.

    SCORES are matrices, embeddings or lists of pairs, and all cover the same comparisons. To see
    whether fusion helps, compare OUT with its parts. The logistic rule also calibrates a single
    algorithm.
    """
    from csueval.tools.fusing import write_fusion

    options.join_direction(given)
    given["failures"] = given["failures"] or "refuse"
    write_fusion(scores, output, command_line(), **given)
