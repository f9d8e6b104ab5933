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
    from csueval.core.results import Results
    from csueval.core.scores import Scores

_directories = click.argument("directories", metavar="DIR...", nargs=-1, required=True)


def _opened(
    labels: Sequence[str], directories: Sequence[str], needed: Sequence[str]
) -> dict[str, "Scores"]:
    from csueval.formats.scores.files import load_scores

    if len(set(labels)) < len(labels):
        raise UsageError("two directories would have the same name in the output. Rename one.")
    return {label: load_scores(path, needed=needed) for label, path in zip(labels, directories)}


def _write(prefix: str, texts: Mapping[str, str], read: list[Path]) -> None:
    common.write_derived(
        ((Path(prefix + ending), text.encode()) for ending, text in texts.items()), read
    )


def _tell(results: "Results") -> None:
    """CSU's files have no place for the caveats."""
    from csueval.report.caveats import caveats, inputs

    for note in (*inputs(results), *caveats(results)):
        log.info("%s", note)


@common.classic("csuAnalyzeRankCurve")
@common.paths("probe_list", "gallery_list")
@_directories
@click.option("-outDir", "folder", type=options.PATH, default=".", metavar="DIR")
@click.option("-filePrefix", "prefix", default="Rank")
@options.value(
    "-idWidth id_width",
    "N",
    "Leading characters that name the subject.  [default: 5, if a number ends there]",
    click.IntRange(1),
)
@click.option("-imDir", expose_value=False, hidden=True)
def rank_curve(
    probe_list: Path,
    gallery_list: Path,
    directories: tuple[str, ...],
    folder: Path,
    prefix: str,
    id_width: int | None,
) -> None:
    """Write PREFIX_Images.txt and PREFIX_Curve.txt, which count gallery images from 0."""
    from csueval.classic.result_files import rank_curve_files
    from csueval.core.list_subjects import identify
    from csueval.core.options import DEFAULTS
    from csueval.core.results import Note, Results, settings, share
    from csueval.evaluate.distractors import with_strangers
    from csueval.evaluate.search import Search
    from csueval.formats.lists.protocol import open_protocol

    probes, spelling = common.spelled_list(probe_list)
    matrices = _opened(directories, directories, probes.names)
    protocol = open_protocol(gallery=gallery_list, probes=probes)
    lists, nearer, rows = identify(protocol, list(matrices.values()), id_width=id_width), {}, []
    probes = lists.all_probes()
    for name, matrix in matrices.items():
        search = Search(matrix, probes, lists.gallery, DEFAULTS)
        search.require_mates()
        ranked = with_strangers(search, search.ranked())
        nearer[name], ties = ranked.images_nearer, int((ranked.ties > 0).sum())
        rows += [
            share(ties, len(probes), algorithm=name, measure="ties"),
            *search.overlap(algorithm=name),
        ]
    texts = rank_curve_files(nearer, [spelling[name] for name in probes.names], len(lists.gallery))
    _write(f"{folder}/{prefix}", texts, [probe_list, gallery_list])
    _tell(Results([*rows, *settings(copies=lists.copies)], [Note("identity", lists.rule)]))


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
    from csueval.classic.result_files import permutation_endings, permutation_files
    from csueval.core.options import Options
    from csueval.core.results import Results
    from csueval.evaluate.identification.permute import run_trials
    from csueval.formats.derived import require_replaceable
    from csueval.formats.lists.samples import read_list

    listed = read_list(image_list)
    matrices = _opened(
        [Path(path).absolute().name for path in directories], directories, listed.names
    )
    outputs = [Path(prefix + ending) for ending in permutation_endings(matrices)]
    if not all(map(Path.exists, outputs)):  # A whole set may have the very bytes that will come.
        require_replaceable(outputs)
    permuted = run_trials(matrices, listed, Options(trials=trials, seed=seed), workers(None))
    _write(prefix, permutation_files(permuted), [image_list])
    _tell(Results([row for result in permuted.values() for row in result.caveats]))


@common.classic("csuAnalyzeTwoStage")
@common.paths("all_list", "gallery_list", "probe_list")
@click.argument("directories", metavar="DIR1 DIR2", nargs=2)
@click.argument("prefix")
@options.value("-maxRank most", "N", "The longest short list.", click.IntRange(1))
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
    from csueval.core.list_subjects import identify
    from csueval.core.options import DEFAULTS
    from csueval.evaluate.search import Search
    from csueval.formats.lists.protocol import open_protocol

    protocol = open_protocol(None, gallery_list, probe_list, subjects=all_list)
    matrices = list(_opened("12", directories, protocol.row_names()).values())
    lists = identify(protocol, matrices)
    first, second = (
        Search(matrix, lists.all_probes(), lists.gallery, DEFAULTS) for matrix in matrices
    )
    first.require_mates()
    for matrix in matrices:
        matrix.require_every_distance("a short list")
    alone = [
        hits_by_images(search.ranked().images_nearer, len(lists.gallery))
        for search in (first, second)
    ]
    combined = two_stage_hits(first, second, most or len(lists.gallery))
    _write(
        prefix,
        two_stage_files(alone[0], alone[1], combined, len(first.rows)),
        [all_list, gallery_list, probe_list],
    )
