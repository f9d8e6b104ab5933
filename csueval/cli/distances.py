"""csu-distances."""

from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import command_line, tool, workers


@tool("distances")
@click.argument("model", metavar="[ALGORITHM|MODEL]", required=False)
@click.option("--images", type=options.PATH, metavar="DIR", help="The folder of faces.")
@click.option(
    "--features",
    type=options.PATH,
    metavar="FILE",
    help="Compare these embeddings instead: .npz, .npy, .mat or CSV.",
)
@options.columns("the embeddings", "image,subject,features or image=HEADING", True)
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
@options.templates
@options.galleries_and_probes
@options.pairs
@options.protocol
@click.option(
    "--folders-are-subjects",
    is_flag=True,
    help="Store the folder of each name, as in ann/1.jpg, as its subject.",
)
@options.subject_folder
@options.refuse_or_miss("Refuse listed images that are absent, or store them as failures.")
@click.option(
    "--distractors",
    type=options.PATH,
    metavar="DIR|FILE",
    help="Faces or embeddings of strangers, to join the gallery.",
)
@click.option(
    "-o",
    "--output",
    metavar="MATRIX",
    help="A .h5 file, or a CSU directory if it ends in /.",
)
@click.option(
    "--save-features",
    type=options.PATH,
    metavar="FILE.npz",
    help="Write each face's features too, or with no -o only those.",
)
@options.to
@options.parameters
@options.scheduler
@options.jobs
def command(scheduler: str | None, jobs: int | None, **given: Any) -> None:
    """Write the distances between faces.

    With no list, every face in the folder is compared with every other. Embeddings are
    compared by cosine, unless -p measure=NAME says otherwise.
    """
    from csueval.study.distances import write_distances

    write_distances(**given, workers=workers(jobs, scheduler), command=command_line())
