"""csu-report."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import command_line, log, tool, workers


@tool("report")
@options.matrices
@options.protocol
@options.list_to_permute
@options.gallery_and_probes
@options.identity
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="FILE.html", help="The report."
)
@click.option(
    "--figures",
    type=options.PATH,
    metavar="DIR",
    help="Also write each figure there, as PDF and SVG.",
)
@click.option(
    "--images", type=options.PATH, metavar="DIR", help="Show the hardest probes, from this folder."
)
@click.option("--no-permutation", is_flag=True, help="Leave out the protocol's permutation test.")
@options.trials
@options.seed
@options.rank
@options.baseline
@options.breakdown
@options.rules
@options.jobs
def command(
    matrices: tuple[str, ...],
    protocol: Path | None,
    listed: Path | None,
    gallery: Path | None,
    probes: tuple[Path, ...],
    subjects: Path | None,
    output: Path,
    figures: Path | None,
    images: Path | None,
    no_permutation: bool,
    jobs: int | None,
    **choices: Any,
) -> None:
    """Write one self-contained HTML page with the findings, tables and figures.

    It shows no faces unless --images is given.
    """
    from dataclasses import replace

    from csueval.cli.results import inputs
    from csueval.study.evaluation import Choices, open_matrices
    from csueval.study.reporting import write_report

    chosen = options.chosen_protocol(protocol, gallery, probes, listed, subjects)
    chosen = replace(chosen, permute=None) if no_permutation else chosen
    opened = open_matrices(matrices, chosen)
    write_report(
        opened,
        chosen,
        Choices(**choices, workers=workers(jobs)),
        output,
        images=images,
        figures=figures,
        command=command_line(),
        inputs=inputs(chosen, opened, choices["covariates"]),
    )
    log.info("Wrote %s.", output)
