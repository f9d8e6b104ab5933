"""csu-distances."""

from pathlib import Path

import click

from csueval.cli import options
from csueval.cli.tool import command_line, log, tool, workers
from csueval.core.errors import UsageError


@tool("distances")
@click.argument("model", metavar="ALGORITHM|MODEL")
@click.option(
    "--images", type=options.PATH, required=True, metavar="DIR", help="The folder of faces."
)
@click.option(
    "--list",
    "listed",
    type=options.PATH,
    metavar="LIST",
    help="Compare all of these with each other.",
)
@options.gallery_and_probes
@options.protocol
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="MATRIX",
    help="A .h5 file, or a CSU directory if it ends in /.",
)
@click.option(
    "--to", type=options.one_of("hdf5", "csu"), help="The format, if the name does not say."
)
@options.parameters
@options.jobs
def command(
    model: str,
    images: Path,
    listed: Path | None,
    gallery: Path | None,
    probes: tuple[Path, ...],
    protocol: Path | None,
    output: str,
    to: str | None,
    parameters: dict[str, str],
    jobs: int | None,
) -> None:
    """Write the distances between faces.

    With no list, every face in the folder is compared with every other.
    """
    from dataclasses import replace

    from csueval.formats.image_folder import scan_images
    from csueval.formats.matrices import save_matrix
    from csueval.study.distances import face_matrix, select
    from csueval.study.training import parameter_files, ready_model

    if listed and gallery:
        raise UsageError("give --list, or --probes and --gallery; not both.")
    ready = ready_model(model, parameters)
    chosen = options.chosen_protocol(protocol, gallery, probes, listed)
    folder = scan_images(images)
    matrix = face_matrix(ready, folder, select(folder.index, chosen), workers(jobs))
    matrix = replace(matrix, provenance={**matrix.provenance, "command": command_line()})
    files = [path for _, path in parameter_files(ready.algorithm)]
    save_matrix(matrix, output, to, [model, images, *chosen.sources(), *files, *folder.paths()])
    log.info("Wrote %s: %s probes × %s gallery images.", output, *(f"{n:,}" for n in matrix.shape))
