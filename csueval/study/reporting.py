"""From matrices and a protocol to the report."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from csueval.core.protocol import Protocol
from csueval.core.scores import Matrix
from csueval.evaluate.rank import Identification
from csueval.evaluate.verify import Wanted
from csueval.formats.images.files import encode_image, read_image, stretched
from csueval.formats.images.folders import ImageFolder, scan_images
from csueval.formats.output import protect_inputs, write_lines
from csueval.formats.stored.folder import new_folder
from csueval.report.figure_set import draw_all
from csueval.report.page import HardProbe, report_page
from csueval.report.results import Rates
from csueval.study.evaluation import Choices, evaluate, ranks
from csueval.study.verifying import verify

_HARDEST = 6


def write_report(
    matrices: Mapping[str, Matrix],
    protocol: Protocol,
    choices: Choices,
    output: Path,
    *,
    images: Path | None = None,
    figures: Path | None = None,
    command: str = "",
    inputs: Iterable[Path | str] = (),
) -> Rates:
    """Write the page, and each figure as PDF and SVG into `figures`. Only `images` puts faces on
    it."""
    folder = scan_images(images) if images else None
    inputs = [*inputs, *(folder.paths() if folder else ())]
    protect_inputs(output, inputs)
    rates = evaluate(matrices, protocol, choices)
    # The ranks have settled the direction, over all probe sets at once.
    errors = verify(matrices, protocol, Wanted(), replace(choices, allow_worse_than_chance=True))
    hardest = []
    if folder:
        fixed = rates.fixed or ranks(matrices, protocol.with_gallery(), choices).fixed
        assert fixed
        hardest = _hardest(fixed, folder)
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing from"
        )  # The tables have the label in full.
        drawn = draw_all(rates, errors)
        page = report_page(rates, errors, drawn, matrices, hardest, command)
        if figures:
            with new_folder(figures, "figures", {}, inputs) as written:
                for one in (one for kind in drawn.values() for one in kind):
                    for kind in ("pdf", "svg"):
                        written.write(f"{one.name}.{kind}", one.encoded(kind))
    write_lines(output, [page])
    return rates


def _hardest(fixed: Identification, folder: ImageFolder) -> list[HardProbe]:
    found = []
    for algorithm in fixed.algorithms:
        misses = {
            probe: (int(rank), fixed.gallery.names[mate], fixed.gallery.names[impostor])
            for r in fixed.results
            if r.algorithm == algorithm
            for probe, rank, mate, impostor in zip(
                r.probes.names, r.ranked.rank, r.ranked.mate_column, r.ranked.impostor_column
            )
            if rank > 1
        }
        for probe in sorted(misses, key=lambda name: (-misses[name][0], name))[:_HARDEST]:
            rank, *others = misses[probe]
            found.append(
                HardProbe(
                    algorithm, rank, [(name, _thumbnail(folder, name)) for name in (probe, *others)]
                )
            )
    return found


def _thumbnail(folder: ImageFolder, name: str) -> bytes:
    (full_name,) = folder.full_names([name], "the protocol")
    picture = Image.fromarray(stretched(read_image(folder.path(full_name))))
    picture.thumbnail((130, 170))
    return encode_image(np.asarray(picture))
