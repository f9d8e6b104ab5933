"""csu-lists."""

from pathlib import Path

import click

from csueval.cli import options
from csueval.cli.tool import log, tool
from csueval.core.errors import InputError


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
@options.seed
def command(
    source: Path, output: Path, train_share: float, id_width: int | None, seed: int
) -> None:
    """Make lists and a protocol for your own data.

    SOURCE is a folder with a subfolder for each subject, or any list. Nobody is both trained and
    tested on. Each tested person's first image is in the gallery, and the others are probes.
    """
    from csueval.core.names import base_name
    from csueval.core.samples import ImageList
    from csueval.core.splitting import split_by_subject
    from csueval.formats.images.folders import scan_images
    from csueval.formats.lists.protocol import write_protocol
    from csueval.formats.lists.samples import read_list
    from csueval.formats.output import protect_inputs

    protect_inputs(output, [source])
    if id_width:
        names = (
            scan_images(source, sources_only=True) if source.is_dir() else read_list(source)
        ).names
        if len(set(map(base_name, names))) < len(names):
            raise InputError(
                f"{source} has files of one name in several folders, so their names do not tell "
                f"the subject. Leave out --id-width."
            )
        images = ImageList(names, [base_name(name)[:id_width] for name in names], str(source))
    else:
        images = read_list(source)
    protocol = split_by_subject(images, train_share, seed)
    write_protocol(protocol, output, [source])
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
