"""From scores and a protocol to the report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from csueval.core.errors import InputError, Option, UsageError
from csueval.core.lookup import OpenedSystem
from csueval.core.options import Options
from csueval.core.results import Note, Results
from csueval.core.spreadsheet import one_line
from csueval.core.trainings import system_of
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate.inference import Inference
from csueval.evaluate.judging import judged
from csueval.formats.checksums import input_notes
from csueval.formats.images.files import encode_image, read_image, stretched
from csueval.formats.images.folders import ImageFolder, scan_images
from csueval.formats.output import protect_inputs, require_writable, write_lines
from csueval.formats.result_files import require_page
from csueval.formats.stored.folder import new_folder, require_replaceable
from csueval.report.page import Origin, report_page
from csueval.report.plots.catalogue import all_plots
from csueval.report.plots.drawing import Drawing, drawn
from csueval.tools.analysis import Inputs, analyse, analyses_for, draft, open_inputs
from csueval.tools.opening import Systems


def write_report(
    systems: Systems,
    options: Options,
    output: Path,
    *,
    images: Path | None = None,
    figures: Path | None = None,
    no_permutation: bool = False,
    title: str | None = None,
    command: str = "",
    workers: Workers = ALL_CORES,
) -> dict[str, Results]:
    """Write the page, and each plot into `figures`. Returns each analysis.

    Only `images` puts faces on it.
    """
    require_page(output)
    require_writable(output)
    if figures:
        require_replaceable(figures, "figures")
    opened, folder = open_inputs(systems, options, workers), scan_images(images) if images else None
    inputs = [*opened.files, *(folder.paths() if folder else ())]
    protect_inputs(output, inputs)
    if no_permutation:
        opened = replace(opened, protocol=replace(opened.protocol, permute=None))
    chosen = analyses_for(
        opened.protocol, [*opened.systems.values()], replace(options, for_report=True)
    )
    used = [replace(each, curve=False, details=False) for each in chosen.values()]
    replace(options, listed=None).refuse_unused(used)
    drafts = {kind: draft(kind, opened, own, workers) for kind, own in chosen.items()}
    inferences, main = {k: Inference.of(own) for k, own in chosen.items()}, next(iter(drafts))
    found = {kind: judged(each, inferences[kind]) for kind, each in drafts.items()}
    rates, errors = Results([]), found.get("verify", Results([]))
    if main != "verify":
        rates = found[main]
        if "verify" in drafts:
            errors = judged(drafts["verify"], inferences["verify"], following=drafts[main])
    if folder and not rates.rows:
        raise UsageError(
            f"only a closed-set search has hardest probes. Leave out {Option('images')}."
        )
    read = Results([], input_notes(opened.files, workers))
    shown, pictures = rates + read + Results([], _provenance(opened.systems)), {}
    if folder:
        if not rates.select("match_curve"):  # There is only a list to permute.
            each_against_all = replace(opened, protocol=opened.protocol.with_gallery())
            ranked = analyse("rank", each_against_all, chosen["permute"], workers)
            shown += Results(ranked.comparisons("hardest_mate", "hardest_impostor"))
        hardest = shown.comparisons("hardest_mate", "hardest_impostor")
        pictures = {n: _thumbnail(folder, n) for row in hardest for n in (row.group, row.against)}
    drawings = drawn(all_plots(rates, errors))
    origin = Origin(title, _data(opened), command)
    page = report_page(shown, errors, drawings, pictures, origin)
    if figures:
        _write_figures([each for kind in drawings.values() for each in kind], figures, inputs)
    write_lines(output, [page])
    return {kind: each + read for kind, each in found.items()}


def _write_figures(drawings: Sequence[Drawing], folder: Path, inputs: Sequence[Path | str]) -> None:
    """A paper's figure has no title, so the captions get a file of their own."""
    with new_folder(folder, "figures", {}, inputs) as written:
        for each in drawings:
            for kind in ("pdf", "svg", "csv"):
                written.write(f"{each.name}.{kind}", each.encoded(kind))
        captions = "".join(f"{each.name}: {one_line(each.caption)}\n" for each in drawings)
        written.write("captions.txt", captions.encode(errors="replace"))


def _data(opened: Inputs) -> list[str]:
    """The lists that say what is compared, or else the scores themselves."""
    protocol = opened.protocol
    lists = [pairs.source for pairs in protocol.pairs.values()]
    if protocol.row_names() and not lists:
        # Lists that were given one by one have no protocol's file to name.
        lists = [each for each in protocol.sources() if Path(each).exists()]
        lists = lists[:1] if protocol.source in lists else lists
    sources = lists or [each.source for each in opened.systems.values()]
    return list(dict.fromkeys(Path(source).name or source for source in sources))


def _provenance(systems: Mapping[str, OpenedSystem]) -> list[Note]:
    notes = []
    for label, scores in systems.items():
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
