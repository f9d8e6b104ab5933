"""csu-rank."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import tool
from csueval.core.errors import UsageError


@tool("rank")
@options.matrices
@options.protocol
@options.gallery_and_probes
@options.identity
@options.rank
@options.baseline
@options.breakdown
@click.option("--curve", is_flag=True, help="Print the cumulative match curves instead.")
@click.option("--per-probe", is_flag=True, help="Print the rank of each probe instead.")
@options.rules
@options.results
def command(
    matrices: tuple[str, ...],
    protocol: Path | None,
    gallery: Path | None,
    probes: tuple[Path, ...],
    subjects: Path | None,
    curve: bool,
    per_probe: bool,
    style: str | None,
    output: Path | None,
    **choices: Any,
) -> None:
    """Recognition rates for a gallery and probe sets.

    A matrix that knows its subjects needs no lists: its rows are the probes, and its columns
    the gallery. An image is never matched with itself, and ties count against the probe.
    """
    from dataclasses import replace

    from csueval.cli.results import deliver, inputs
    from csueval.study.evaluation import Choices, open_matrices, ranks

    if curve and per_probe:
        raise UsageError("give --curve or --per-probe, not both.")
    chosen = options.chosen_protocol(protocol, gallery, probes, subjects=subjects)
    opened = open_matrices(matrices, chosen)
    rates = ranks(opened, chosen, Choices(**choices))
    view = "curve" if curve else "probes" if per_probe else "rates"
    deliver(replace(rates, view=view), style, output, inputs(chosen, opened, choices["covariates"]))
