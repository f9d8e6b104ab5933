"""csu-distances."""

from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import command_line, tool, workers


@tool("distances")
@click.argument("model", metavar="[ALGORITHM|MODEL]", required=False)
@options.path("--images", "DIR", "The folder of faces.")
@options.path(
    "--features", "FILE", "Compare these embeddings instead: a file of arrays, or a table."
)
@options.columns("the embeddings", "image,subject,features or image=HEADING", True)
@options.path("--names", "LIST", "The names of their rows, in order.  [default: --list]")
@options.path("--list listed", "LIST", "Compare all of these with each other.")
@options.templates
@options.galleries_and_probes
@options.pairs
@options.protocol
@options.switch(
    "--folders-are-subjects", "Store the folder of each name, as in ann/1.jpg, as its subject."
)
@options.subject_folder
@options.refuse_or_miss("Refuse listed images that are absent, or store them as failures.")
@options.path("--distractors", "DIR|FILE", "Faces or embeddings of others, to enlarge the gallery.")
@options.value("-o --output", "MATRIX", "A .h5 file, or a CSU directory if it ends in /.")
@options.path(
    "--save-features", "FILE.npz", "Write each face's features too, or with no -o only those."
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
    from csueval.tools.distances import write_distances

    write_distances(**given, workers=workers(jobs, scheduler), command=command_line())
