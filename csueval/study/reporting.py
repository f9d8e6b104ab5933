"""From scores and a protocol to the report."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from csueval.core.errors import InputError, UsageError
from csueval.core.results import Note, Results
from csueval.core.scores import Matrix, Scores
from csueval.evaluate.operating_points import OperatingPoints
from csueval.formats.images.files import encode_image, read_image, stretched
from csueval.formats.images.folders import ImageFolder, scan_images
from csueval.formats.output import protect_inputs, write_lines
from csueval.formats.stored.folder import new_folder, require_replaceable
from csueval.report.figure_set import draw_all
from csueval.report.page import report_page
from csueval.study.analysis import Analysis
from csueval.study.opening import Opened


def write_report(
    analysis: Analysis,
    output: Path,
    *,
    images: Path | None = None,
    figures: Path | None = None,
    command: str = "",
    **settings: Any,
) -> tuple[Results, Results]:
    """Write the page, and each figure as PDF and SVG into `figures`. Returns its rates and errors.

    Only `images` puts faces on it.
    """
    folder = scan_images(images) if images else None
    inputs = [*analysis.files(), *(folder.paths() if folder else ())]
    protect_inputs(output, inputs)
    if figures:
        require_replaceable(figures, "figures")
    protocol, rates, errors = analysis.protocol, Results([]), Results([])
    if protocol.gallery or protocol.permute or not protocol.pairs:
        rates = analysis.compare(for_figures=True, **settings)
    elif folder or analysis.covariates or settings.get("rank", 1) > 1:
        raise UsageError(
            "a list of pairs has no ranks, and so no breakdown or hardest probes. Leave those out."
        )
    points = OperatingPoints.of((), (), bool(protocol.pairs), curve=True, thinned=True)
    if protocol.pairs:
        errors = analysis.verify(points)
    # A list that was ranked holds the best candidates, which are no fair sample of the impostors.
    elif all(isinstance(scores, Matrix) for scores in analysis.systems.values()):
        # The ranks have settled the direction, over all probe sets at once.
        settled = replace(analysis, rules=replace(analysis.rules, allow_worse_than_chance=True))
        errors = settled.verify(points)
    shown, pictures = rates + Results([], _provenance(analysis.opened)), {}
    if folder:
        if not rates.select("match_curve"):  # There is only a list to permute.
            each_against_all = replace(analysis.protocol.with_gallery(), permute=None)
            ranked = replace(analysis, protocol=each_against_all).compare(for_figures=True)
            shown += Results(ranked.comparisons("hardest_mate", "hardest_impostor"))
        hardest = shown.comparisons("hardest_mate", "hardest_impostor")
        pictures = {n: _thumbnail(folder, n) for row in hardest for n in (row.group, row.against)}
    with warnings.catch_warnings():
        # The tables have in full any label that the figures' font cannot draw.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        drawn = draw_all(rates, errors)
        page = report_page(shown, errors, drawn, pictures, command)
        if figures:
            with new_folder(figures, "figures", {}, inputs) as written:
                for one in (one for kind in drawn.values() for one in kind):
                    for kind in ("pdf", "svg"):
                        written.write(f"{one.name}.{kind}", one.encoded(kind))
    write_lines(output, [page])
    return rates, errors


def _provenance(systems: Mapping[str, Opened]) -> list[Note]:
    notes = []
    for label, opened in systems.items():
        scores = opened if isinstance(opened, Scores) else next(iter(opened.values()))
        trained = f", trained on {len(scores.training):,} images" if scores.training else ""
        facts = {scores.source: scores.extent + trained, **scores.provenance}
        notes += [Note("provenance", f"{key}: {text}", label) for key, text in facts.items()]
    return notes


def _thumbnail(folder: ImageFolder, name: str) -> bytes:
    (full_name,) = folder.full_names([name], "the protocol")
    try:
        picture = Image.fromarray(stretched(read_image(folder.path(full_name))))
    except InputError:  # The hardest probes include those that failed to enrol.
        picture = Image.new("L", (130, 150), 230)
    picture.thumbnail((130, 170))
    return encode_image(np.asarray(picture))
