"""csu-permute."""

from pathlib import Path

import click

from csueval.cli import options
from csueval.cli.tool import tool, workers
from csueval.core.errors import InputError, UsageError


@tool("permute")
@options.matrices
@options.protocol
@click.option(
    "--list",
    "listed",
    type=options.PATH,
    metavar="LIST",
    help="Two or more images of each subject.",
)
@options.identity
@options.trials
@options.seed
@options.rank
@click.option("--curve", is_flag=True, help="Print lower, mean and upper at every rank instead.")
@options.rules
@options.results
@options.jobs
def command(
    matrices: tuple[str, ...],
    protocol: Path | None,
    listed: Path | None,
    subjects: Path | None,
    id_width: int,
    trials: int,
    seed: int,
    rank: int,
    curve: bool,
    failures: str,
    allow_worse_than_chance: bool,
    style: str,
    output: Path | None,
    jobs: int | None,
) -> None:
    """Compare algorithms over many choices of probe and gallery.

    Each trial takes one probe and one gallery image of every subject. With a protocol, the rates
    for its probe sets stand in the same table.
    """
    from csueval.analysis.identification import identification
    from csueval.analysis.permutation import permutation
    from csueval.analysis.search import Rules
    from csueval.cli.results import deliver, inputs
    from csueval.core.identity import identify, relabelled
    from csueval.report import rates, records
    from csueval.study.evaluation import open_matrices

    if not protocol and not listed:
        raise UsageError("give --protocol or --list.")
    chosen = options.chosen_protocol(protocol, permute=listed, subjects=subjects)
    if not chosen.permute:
        raise InputError(
            f'{protocol} has no list to permute. Add permute = "LIST", or use csu-rank.'
        )
    opened = open_matrices(matrices, chosen)
    rules = Rules(failures, allow_worse_than_chance)
    fixed = None
    if chosen.gallery:
        cast = identify(chosen, list(opened.values()), id_width=id_width)
        fixed = identification(opened, cast, rank=rank, rules=rules)
    permuted = permutation(
        opened,
        relabelled(chosen.permute, chosen.subjects),
        trials=trials,
        seed=seed,
        rank=rank,
        rules=rules,
        workers=workers(jobs),
    )
    deliver(
        lambda: (
            rates.permuted_curve_tables(permuted)
            if curve
            else rates.permute_tables(fixed, permuted)
        ),
        lambda: (
            (records.identification_record(fixed) if fixed else {})
            | records.permutation_record(permuted)
        ),
        style,
        output,
        inputs(chosen, opened),
    )
