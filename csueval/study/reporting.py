"""From scores and a protocol to the report."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from csueval.core.errors import InputError, Option, UsageError
from csueval.core.identity import identify
from csueval.core.results import Note, Results
from csueval.core.scores import Matrix, Scores
from csueval.core.trainings import system_of
from csueval.evaluate.search import Search
from csueval.evaluate.verification.operating_points import OperatingPoints
from csueval.formats.images.files import encode_image, read_image, stretched
from csueval.formats.images.folders import ImageFolder, scan_images
from csueval.formats.output import protect_inputs, write_lines
from csueval.formats.stored.folder import new_folder, require_replaceable
from csueval.report.figure_set import draw_all
from csueval.report.page import report_page
from csueval.study.analysis import Analysis
from csueval.study.opening import OpenedSystem


def write_report(
    analysis: Analysis,
    output: Path,
    *,
    images: Path | None = None,
    figures: Path | None = None,
    command: str = "",
    points: Mapping[str, Any] | None = None,
    **settings: Any,
) -> tuple[Results, Results]:
    """Write the page, and each figure as PDF and SVG into `figures`. Returns its rates and errors.

    Only `images` puts faces on it. `points` are the operating points that the user chose.
    """
    folder = scan_images(images) if images else None
    inputs = [*analysis.files(), *(folder.paths() if folder else ())]
    protect_inputs(output, inputs)
    if figures:
        require_replaceable(figures, "figures")
    rates, errors = _analysed(analysis, points or {}, settings)
    if folder and not rates.rows:
        raise UsageError(
            f"only a closed-set search has hardest probes. Leave out {Option('images')}."
        )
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


def _analysed(
    analysis: Analysis, points: Mapping[str, Any], settings: Mapping[str, Any]
) -> tuple[Results, Results]:
    """The ranks, if the search is closed, and the error rates, if the scores are a fair sample."""
    protocol, rates = analysis.protocol, Results([])
    where = {"fmrs": (), "fars": (), **points, "curve": True, "for_report": True, "suspects": True}
    if not _is_closed_search(analysis):
        where["rank"] = settings.get("rank", 1)
        if settings.get("trials", 10_000) != 10_000 or settings.get("seed"):
            raise UsageError(
                f"these scores have no permutation test. Leave out {Option('trials')} and "
                f"{Option('seed')}."
            )
    else:
        for_ranks = analysis.covariates if protocol.gallery or not protocol.permute else None
        rates = replace(analysis, covariates=for_ranks).compare(for_figures=True, **settings)
    if rates.rows and not protocol.pairs:
        # A list that was ranked holds the best candidates.
        if not all(isinstance(scores, Matrix) for scores in analysis.systems.values()):
            return rates, Results([])
        # The ranks have settled the direction, over all probe sets at once.
        analysis = replace(analysis, rules=replace(analysis.rules, allow_worse_than_chance=True))
    return rates, analysis.verify(OperatingPoints.of(**where, of_pairs=bool(protocol.pairs)))


def _is_closed_search(analysis: Analysis) -> bool:
    protocol, rules, files = analysis.protocol, analysis.rules, analysis.score_files
    if files.scores or files.genuine or protocol.galleries or rules.failures == "drop":
        return False
    if protocol.permute or protocol.pairs:
        return bool(protocol.permute or protocol.gallery)
    systems = list(analysis.systems.values())
    if lists := [scores for scores in systems if not isinstance(scores, Matrix)]:
        return rules.failures == "miss" or any(scores.best_candidates for scores in lists)
    known = identify(protocol, systems, id_width=rules.id_width)
    return bool(Search(systems[0], known.all_probes(), known.gallery, rules).has_mate.all())


def _provenance(systems: Mapping[str, OpenedSystem]) -> list[Note]:
    notes = []
    for label, opened in systems.items():
        scores = opened if isinstance(opened, Scores) else next(iter(opened.values()))
        trained = f", trained on {len(scores.training):,} images" if scores.training else ""
        facts = {scores.source: scores.extent + trained, **scores.provenance}
        notes += [
            Note("provenance", f"{key}: {text}", system_of(label)) for key, text in facts.items()
        ]
    return notes


def _thumbnail(folder: ImageFolder, name: str) -> bytes:
    (full_name,) = folder.full_names([name], "the protocol")
    try:
        picture = Image.fromarray(stretched(read_image(folder.path(full_name))))
    except InputError:  # The hardest probes include those that failed to enrol.
        picture = Image.new("L", (130, 150), 230)
    picture.thumbnail((130, 170))
    return encode_image(np.asarray(picture))
