"""csuToolsReplicates, csuToolsPGM2SFI and csuToolsSFI2PGM."""

import re
from collections.abc import Iterator
from pathlib import Path

import click

from csueval.classic import common
from csueval.cli import options
from csueval.core import limits
from csueval.core.errors import InputError

_files = click.argument("files", type=options.PATH, nargs=-1, required=True)


@common.classic("csuToolsReplicates")
@common.paths("source", "target")
def replicates(source: Path, target: Path) -> None:
    """Group names into a line for each subject, by their leading digits."""
    listed, spelling = common.spelled_list(source)
    lines: dict[int, list[str]] = {}
    for name in listed.names:
        if not (digits := re.match(r"\d{1,100}", name)):
            raise InputError(
                f"{source}: {name} does not start with a subject's number. Use csu-lists."
            )
        lines.setdefault(int(digits[0]), []).append(spelling[name] + " ")
    common.write_named(
        target, "".join("\t".join(lines[n]) + "\n" for n in sorted(lines)).encode(), [source]
    )


@common.classic("csuToolsPGM2SFI")
@_files
def pgm_to_sfi(files: tuple[Path, ...]) -> None:
    """Write an .sfi file beside each image, with the same values."""
    from csueval.formats.images.files import read_image
    from csueval.formats.images.sfi import encode_sfi

    made = ((f.with_suffix(".sfi"), encode_sfi(read_image(f))) for f in dict.fromkeys(files))
    common.write_derived(made, files)


@common.classic("csuToolsSFI2PGM")
@_files
@options.switch("-m every_channel", "Write each channel, as STEM_000.pgm and so on.")
def sfi_to_pgm(files: tuple[Path, ...], every_channel: bool) -> None:
    """Write a PGM beside each .sfi file, stretched to 0-255."""
    import numpy as np

    from csueval.formats.images.files import encode_image, stretched
    from csueval.formats.images.sfi import decode_sfi
    from csueval.formats.text.streams import read_bytes

    def pictures(file: Path) -> Iterator[tuple[Path, bytes]]:
        pixels = decode_sfi(read_bytes(file, limits.IMAGE_BYTES), file)
        if not np.isfinite(pixels).all():
            raise InputError(f"{file} has pixels that are not numbers. Make it again.")
        names = (
            [f"{file.stem}_{i:03}" for i in range(pixels.shape[2])]
            if every_channel
            else [file.stem]
        )
        for i, name in enumerate(names):
            yield file.with_name(f"{name}.pgm"), encode_image(stretched(pixels[:, :, i]), "PPM")

    common.write_derived((made for file in dict.fromkeys(files) for made in pictures(file)), files)
