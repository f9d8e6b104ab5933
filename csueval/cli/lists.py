"""csu-lists."""

from pathlib import Path
from typing import Any

import click

from csueval.cli import options
from csueval.cli.tool import log, tool


@tool("lists")
@click.argument("source", type=options.PATH)
@options.output_folder("The folder for the lists.")
@click.option(
    "--train-share",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.5,
    metavar="SHARE",
    help="The share of the people to train on; 0 for none.  [default: 0.5]",
)
@click.option(
    "--id-width",
    type=click.IntRange(1),
    metavar="N",
    help="Take the subject from the first N characters of each file's name.",
)
@options.subject_folder
@options.columns("a list", "image,-,subject or subject=HEADING")
@click.option("--pairs", is_flag=True, help="Also draw ten folds of pairs, as pairs.csv.")
@options.seed
def command(
    source: Path, output: Path, train_share: float, pairs: bool, seed: int, **identity: Any
) -> None:
    """Make lists and a protocol for your own data.

    SOURCE is a folder with a subfolder for each subject, or any list. Nobody is both trained and
    tested on. Each tested person's first image is in the gallery, and the others are probes.
    """
    from csueval.core.splitting import draw_folds, split_by_subject
    from csueval.formats.lists.protocol import write_protocol
    from csueval.formats.output import protect_inputs
    from csueval.study.listing import list_images

    protect_inputs(output, [source])
    protocol = split_by_subject(list_images(source, **identity), train_share, seed)
    folds = draw_folds(protocol.permute, seed) if pairs and protocol.permute else ()
    write_protocol(protocol, output, [source], folds)
    trained, tested = (
        len(part.groups()) if part else 0 for part in (protocol.train, protocol.gallery)
    )
    log.info(
        "Wrote %s: %d people to train on, and %d in the gallery with %d probes.",
        output / "protocol.toml",
        trained,
        tested,
        len(protocol.probes["probes"]),
    )
