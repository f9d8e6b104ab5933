"""From several files of scores to one."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from csueval.core.errors import InputError, Option, UsageError, choose
from csueval.core.lookup import as_pair_scores, in_order
from csueval.core.options import Options
from csueval.core.scores import PairScores, Scores
from csueval.evaluate.fusion import fused
from csueval.formats.checksums import as_recorded
from csueval.formats.lists.protocol import open_protocol
from csueval.formats.lists.samples import Listed, open_list
from csueval.formats.scores.files import files_of, output_format, save_scores
from csueval.formats.text.whose_columns import whose_columns
from csueval.tools.opening import as_named, open_systems, require_used, system_reader
from csueval.version import __version__

log = logging.getLogger(__name__)


def open_fusion(
    given: Sequence[Scores | Path],
    *,
    rule: str = "sum",
    train: Listed | None = None,
    pairs: Mapping[str, Path] | None = None,
    names: Path | None = None,
    similarity: bool | None = None,
    columns: str | Sequence[str] | None = None,
    failures: str = "refuse",
) -> Scores:
    if (choose(rule, ("sum", "logistic"), "rule") == "logistic") != bool(train):
        raise UsageError(
            f"{Option('rule', 'logistic')} and {Option('train')} go together. Give both."
        )
    options = Options(similarity=similarity, names=names, failures=failures)
    of_pairs, columns, _ = whose_columns(columns, bool(pairs))
    protocol, systems = open_protocol(pairs=pairs, columns=of_pairs), []
    reader = system_reader(protocol, options, columns)
    numbered = {str(number): each for number, each in enumerate(given, 1)}
    for each in open_systems(numbered, protocol, options, reader).values():
        if pairs:
            each = as_pair_scores(protocol, in_order(each, protocol.pairs, options.failures))
        if not isinstance(each := as_named(each, protocol), Scores):
            raise InputError(
                f"{each.source} names no images. Give its list with {Option('pairs')}."
            )
        if isinstance(each, PairScores) and not pairs and len(each.repeats()):
            raise InputError(
                f"{each.source} repeats pairs, so its scores cannot be matched with another "
                "system's. Keep one line of each."
            )
        systems.append(each)
    require_used(reader)
    if len(systems) < (1 if train else 2):
        raise UsageError("give the scores of at least two algorithms, or one to calibrate.")
    return fused(systems, open_list(train) if train else None, options.failures)


def write_fusion(
    given: Sequence[Path], output: str, command: str, to: str | None, **options: Any
) -> None:
    kind, scores = output_format(output, to), open_fusion(given, **options)
    # As a matrix, a list of pairs would be nearly all NaN, and likelihood ratios would be negated.
    if (isinstance(scores, PairScores) or not given[1:]) and kind in ("csv", "tsv") and not to:
        to = "long"
    read = [file for path in given for file in files_of(path)]
    read += filter(
        None, [options["train"], options["names"], *(options.get("pairs") or {}).values()]
    )
    provenance = {
        **scores.provenance,
        "version": __version__,
        "command": as_recorded(command, output),
    }
    save_scores(replace(scores, provenance=provenance), output, to, read)
    log.info(
        "Wrote %s: %s. The z-scores' weights are %s.", output, scores.extent, provenance["weights"]
    )
