"""csuAnalyzeRankCurve, csuAnalyzePermute and csuAnalyzeTwoStage."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from csueval.classic import common
from csueval.cli import options
from csueval.cli.tool import log, workers
from csueval.core import limits
from csueval.core.errors import UsageError

if TYPE_CHECKING:
    from csueval.core.scores import Matrix

_directories = click.argument("directories", metavar="DIR...", nargs=-1, required=True)


def _opened(
    labels: Sequence[str], directories: Sequence[str], needed: Sequence[str]
) -> dict[str, "Matrix"]:
    from csueval.formats.scores.files import load_matrix

    if len(set(labels)) < len(labels):
        raise UsageError("two directories would have the same name in the output. Rename one.")
    return {label: load_matrix(path, needed=needed) for label, path in zip(labels, directories)}


def _write(
    prefix: str, texts: Mapping[str, str], read: list[Path], notes: Sequence[str] = ()
) -> None:
    common.write_files(
        {Path(prefix + ending): text.encode() for ending, text in texts.items()}, read
    )
    for note in notes:  # CSU's files have no place for them.
        log.info("%s", note)


@common.classic("csuAnalyzeRankCurve")
@common.paths("probe_list", "gallery_list")
@_directories
@click.option("-outDir", "folder", type=options.PATH, default=".", metavar="DIR")
@click.option("-filePrefix", "prefix", default="Rank")
@click.option(
    "-idWidth",
    "id_width",
    type=click.IntRange(1),
    default=5,
    metavar="N",
    help="Leading characters that name the subject.",
)
@click.option("-imDir", expose_value=False, hidden=True)
def rank_curve(
    probe_list: Path,
    gallery_list: Path,
    directories: tuple[str, ...],
    folder: Path,
    prefix: str,
    id_width: int,
) -> None:
    """Write PREFIX_Images.txt and PREFIX_Curve.txt, which count gallery images from 0."""
    from csueval.classic.result_files import rank_curve_files
    from csueval.core.protocol import Protocol
    from csueval.formats.lists.samples import read_list
    from csueval.report.caveats import caveats
    from csueval.study.evaluation import Choices, ranks

    (probes, spelling), gallery = common.spelled_list(probe_list), read_list(gallery_list)
    matrices = _opened(directories, directories, probes.names)
    fixed = ranks(matrices, Protocol(gallery, {"probes": probes}), Choices(id_width=id_width)).fixed
    assert fixed
    nearer = {result.algorithm: result.ranked.images_nearer for result in fixed.results}
    texts = rank_curve_files(nearer, [spelling[name] for name in probes.names], len(gallery))
    _write(f"{folder}/{prefix}", texts, [probe_list, gallery_list], caveats(fixed, None))


@common.classic("csuAnalyzePermute")
@common.paths("image_list")
@click.argument("prefix")
@_directories
@click.option("-trials", type=click.IntRange(1, limits.TRIALS), default=10_000, metavar="N")
@click.option("-seed", type=click.IntRange(0), default=0, metavar="N")
def permute(
    image_list: Path, prefix: str, directories: tuple[str, ...], trials: int, seed: int
) -> None:
    """Run the permutation test, and write CSU's histograms, curves and page."""
    from csueval.classic.result_files import permutation_files
    from csueval.evaluate.permute import permutation
    from csueval.formats.lists.samples import read_list
    from csueval.report.caveats import caveats

    listed = read_list(image_list)
    matrices = _opened(
        [Path(path).absolute().name for path in directories], directories, listed.names
    )
    permuted = permutation(matrices, listed, trials=trials, seed=seed, workers=workers(None))
    _write(prefix, permutation_files(permuted), [image_list], caveats(None, permuted))


@common.classic("csuAnalyzeTwoStage")
@common.paths("all_list", "gallery_list", "probe_list")
@click.argument("directories", metavar="DIR1 DIR2", nargs=2)
@click.argument("prefix")
@click.option(
    "-maxRank", "most", type=click.IntRange(1), metavar="N", help="The longest short list."
)
def two_stage(
    all_list: Path,
    gallery_list: Path,
    probe_list: Path,
    directories: tuple[str, str],
    prefix: str,
    most: int | None,
) -> None:
    """Let DIR2 choose among the nearest images of DIR1."""
    from csueval.classic.result_files import hits_by_images, two_stage_files
    from csueval.classic.two_stage import two_stage_hits
    from csueval.core.identity import identify
    from csueval.evaluate.search import STRICT, Search

    protocol = options.chosen_protocol(None, gallery_list, (probe_list,), subjects=all_list)
    matrices = list(_opened("12", directories, protocol.row_names()).values())
    cast = identify(protocol, matrices)
    first, second = (Search(matrix, cast.all_probes(), cast.gallery, STRICT) for matrix in matrices)
    first.require_mates()
    alone = [
        hits_by_images(search.ranked().images_nearer, len(cast.gallery))
        for search in (first, second)
    ]
    combined = two_stage_hits(first, second, most or len(cast.gallery))
    _write(
        prefix,
        two_stage_files(alone[0], alone[1], combined, len(first.rows)),
        [all_list, gallery_list, probe_list],
    )
