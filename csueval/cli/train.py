"""csu-train."""

from pathlib import Path

import click

from csueval.cli import options
from csueval.cli.tool import command_line, log, tool, workers
from csueval.core.errors import InputError, UsageError, counted


@tool("train")
@click.argument("algorithm")
@click.option(
    "--images", type=options.PATH, required=True, metavar="DIR", help="The folder of faces."
)
@click.option("--list", "listed", type=options.PATH, metavar="LIST", help="The images to train on.")
@options.protocol
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="MODEL.h5", help="The model file."
)
@click.option(
    "--draw",
    type=options.PATH,
    metavar="PICTURE",
    help="Also draw region weights on the mean face, or ebgm's graph on some faces (.png, .pdf or "
    ".svg).",
)
@options.parameters
@options.seed
@options.jobs
def command(
    algorithm: str,
    images: Path,
    listed: Path | None,
    protocol: Path | None,
    output: Path,
    draw: Path | None,
    parameters: dict[str, str],
    seed: int,
    jobs: int | None,
) -> None:
    """Fit an algorithm to training faces.

    Where there is nothing to fit, the model just holds the parameters.
    """
    from csueval.formats.images.folders import scan_images
    from csueval.formats.lists.samples import read_list
    from csueval.formats.output import protect_inputs
    from csueval.formats.stored.model import write_model
    from csueval.study.drawing import draw_model, require_drawable
    from csueval.study.faces import Faces
    from csueval.study.training import parameter_files, train, untrained

    if listed and protocol:
        raise UsageError("give --list or --protocol, not both.")
    model = untrained(algorithm, parameters)
    chosen = options.chosen_protocol(protocol)
    if protocol and not chosen.train and model.algorithm.needs_training:
        raise InputError(f'{protocol} has no training list. Add train = "LIST" to it.')
    training = read_list(listed) if listed else chosen.train
    folder = scan_images(images)
    files = [path for _, path in parameter_files(model.algorithm)]
    read: list[Path | str] = [*chosen.sources(), listed or images, *files, *folder.paths()]
    protect_inputs(output, read)
    if draw:
        require_drawable(model.algorithm, draw)
        protect_inputs(draw, read)
    model = train(model, folder, training, seed=seed, workers=workers(jobs))
    write_model(model, output, command_line())
    if draw:
        draw_model(model, Faces.of(folder, model.training_images or folder.names), draw)
    learned = counted(len(model.training_images), "image") if model.training_images else "nothing"
    log.info("Wrote %s: %s, trained on %s.", output, model.name, learned)
