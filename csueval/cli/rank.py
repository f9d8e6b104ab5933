"""csu-rank."""

from pathlib import Path

import click

from csueval.cli import options
from csueval.cli.tool import tool
from csueval.core.errors import InputError, UsageError


@tool("rank")
@options.matrices
@options.protocol
@options.gallery_and_probes
@options.identity
@options.rank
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
    id_width: int,
    rank: int,
    curve: bool,
    per_probe: bool,
    failures: str,
    allow_worse_than_chance: bool,
    style: str,
    output: Path | None,
) -> None:
    """Recognition rates for a gallery and probe sets.

    A matrix that knows its subjects needs no lists: its rows are the probes, and its columns
    the gallery. An image is never matched with itself, and ties count against the probe.
    """
    from csueval.analysis.identification import identification
    from csueval.analysis.search import Rules
    from csueval.cli.results import deliver, inputs
    from csueval.core.identity import identify
    from csueval.report import rates, records
    from csueval.study.evaluation import open_matrices

    if curve and per_probe:
        raise UsageError("give --curve or --per-probe, not both.")
    chosen = options.chosen_protocol(protocol, gallery, probes, subjects=subjects)
    if protocol and not chosen.gallery:
        raise InputError(f"{protocol} has no gallery and probes. Add them, or use csu-permute.")
    opened = open_matrices(matrices, chosen)
    cast = identify(chosen, list(opened.values()), id_width=id_width)
    fixed = identification(opened, cast, rank=rank, rules=Rules(failures, allow_worse_than_chance))
    tables = rates.curve_tables if curve else rates.probe_tables if per_probe else rates.rank_tables
    deliver(
        lambda: tables(fixed),
        lambda: records.identification_record(fixed, per_probe=per_probe),
        style,
        output,
        inputs(chosen, opened),
    )
