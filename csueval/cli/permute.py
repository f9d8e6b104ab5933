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
@options.baseline
@click.option("--curve", is_flag=True, help="Print lower, mean and upper at every rank instead.")
@options.rules
@options.results
@options.jobs
def command(
    matrices: tuple[str, ...],
    protocol: Path | None,
    listed: Path | None,
    subjects: Path | None,
    curve: bool,
    style: str | None,
    output: Path | None,
    jobs: int | None,
    **choices: Any,
) -> None:
    """Compare algorithms over many choices of probe and gallery.

    Each trial takes one probe and one gallery image of every subject. With a protocol, the rates
    for its probe sets stand in the same table. A matrix that knows its subjects needs no list.
    """
    from dataclasses import replace

    from csueval.cli.results import deliver, inputs
    from csueval.study.evaluation import Choices, open_matrices, permutations

    chosen = options.chosen_protocol(protocol, permute=listed, subjects=subjects)
    opened = open_matrices(matrices, chosen)
    rates = permutations(opened, chosen, Choices(**choices, workers=workers(jobs)))
    deliver(
        replace(rates, view="curve" if curve else "rates"), style, output, inputs(chosen, opened)
    )
