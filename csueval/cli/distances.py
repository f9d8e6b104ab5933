"""csu-distances."""

from collections.abc import Sequence
from pathlib import Path

import click

from csueval.cli import options
from csueval.cli.tool import command_line, log, tool, workers
from csueval.core.errors import UsageError
from csueval.formats.scores.catalogue import WRITTEN


@tool("distances")
@click.argument("model", metavar="[ALGORITHM|MODEL]", required=False)
@click.option("--images", type=options.PATH, metavar="DIR", help="The folder of faces.")
@click.option(
    "--features",
    type=options.PATH,
    metavar="FILE",
    help="Compare these embeddings instead: .npz, .npy or CSV.",
)
@click.option(
    "--names",
    type=options.PATH,
    metavar="LIST",
    help="The names of their rows, in order.  [default: --list]",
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
    "--folders-are-subjects",
    is_flag=True,
    help="Store the folder of each name, as in ann/1.jpg, as its subject.",
)
@click.option(
    "--distractors",
    type=options.PATH,
    metavar="DIR|FILE",
    help="Faces or embeddings of strangers, to join the gallery.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="MATRIX",
    help="A .h5 file, or a CSU directory if it ends in /.",
)
@click.option(
    "--to",
    type=options.one_of(*WRITTEN),
    metavar="FORMAT",
    help="The format, if the name does not say; see csu-convert.",
)
@options.parameters
@options.scheduler
@options.jobs
def command(
    model: str | None,
    images: Path | None,
    features: Path | None,
    names: Path | None,
    listed: Path | None,
    gallery: Path | None,
    probes: tuple[Path, ...],
    protocol: Path | None,
    output: str,
    to: str | None,
    parameters: dict[str, str],
    folders_are_subjects: bool,
    distractors: Path | None,
    scheduler: str | None,
    jobs: int | None,
) -> None:
    """Write the distances between faces.

    With no list, every face in the folder is compared with every other. Embeddings are
    compared by cosine, unless -p measure=NAME says otherwise.
    """
    from dataclasses import replace

    from csueval.algorithms.blocks import Source
    from csueval.core.samples import ImageList
    from csueval.formats.images.folders import scan_images
    from csueval.formats.scores.features import read_features, read_vectors
    from csueval.formats.scores.files import output_format, save_matrix
    from csueval.study import distances
    from csueval.study.training import parameter_files, ready_model

    if listed and gallery:
        raise UsageError("give --list, or --probes and --gallery; not both.")
    if output_format(output, to) != "hdf5" and distractors:
        raise UsageError("only an .h5 file can hold the counts of distractors.")
    read: list[Path | str] = [
        path for path in (model, images, features, names, listed, distractors) if path
    ]
    strangers: tuple[Source, Sequence[str]] | None = None
    if features and not (model or images):
        if parameters.keys() - {"measure"}:
            raise UsageError("the only parameter of --features is measure.")
        vectors = read_features(features, names, listed)
        log.info(
            "Read %s rows of %d features.", f"{len(vectors.values):,}", vectors.values.shape[1]
        )
        # A list that only names the rows is used up by that.
        chosen = options.chosen_protocol(
            protocol, gallery, probes, None if vectors.named_by_list else listed
        )
        system = distances.feature_system(vectors, parameters.get("measure", "Cosine"))
        if distractors:
            values, labels = read_vectors(distractors, like=vectors)
            strangers = distances.vector_source(values), labels
    elif model and images and not (features or names):
        # A cluster's workers start in other folders.
        place = Path.absolute if scheduler else Path
        folder, chosen = (
            scan_images(place(images)),
            options.chosen_protocol(protocol, gallery, probes, listed),
        )
        system, ready = distances.face_system(ready_model(model, parameters), folder, chosen)
        read += [*(path for _, path in parameter_files(ready.algorithm)), *folder.paths()]
        if distractors:
            others = scan_images(place(distractors))
            strangers = distances.face_source(ready, others, others.names), others.names
    else:
        raise UsageError("give an algorithm or a model with --images, or else --features.")
    if folders_are_subjects:
        chosen = replace(
            chosen, subjects=ImageList.by_folder(system.available.names, system.available.where)
        )
    team = workers(jobs, scheduler)
    matrix = system.among(*strangers, chosen, team) if strangers else system.matrix(chosen, team)
    matrix = replace(matrix, provenance={**matrix.provenance, "command": command_line()})
    save_matrix(matrix, output, to, [*read, *chosen.sources()])
    log.info("Wrote %s: %s probes × %s gallery images.", output, *(f"{n:,}" for n in matrix.shape))
