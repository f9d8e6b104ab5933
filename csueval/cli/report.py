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
@options.pairs
@options.embeddings
@options.direction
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
@options.inference
@options.levels
@options.columns("that table or of the scores", "subject=who", True)
@options.rules
@options.jobs
def command(
    matrices: tuple[str, ...],
    output: Path,
    figures: Path | None,
    images: Path | None,
    no_permutation: bool,
    jobs: int | None,
    **given: Any,
) -> None:
    """Write one self-contained HTML page with the findings, tables and figures.

    It shows no faces unless --images is given.
    """
    from dataclasses import replace

    from csueval.formats.labels import label_files
    from csueval.study.analysis import Analysis
    from csueval.study.reporting import write_report

    settings = {key: given.pop(key) for key in ("rank", "trials", "seed")}
    given["similarity"] = options.chosen_direction(given.pop("distance"), given["similarity"])
    analysis = Analysis.open(label_files(matrices), **given, workers=workers(jobs))
    if no_permutation:
        analysis = replace(analysis, protocol=replace(analysis.protocol, permute=None))
    write_report(
        analysis, output, images=images, figures=figures, command=command_line(), **settings
    )
    log.info("Wrote %s.", output)
