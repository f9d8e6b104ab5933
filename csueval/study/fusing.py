"""From several files of scores to one."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from csueval import __version__
from csueval.core.errors import Option, UsageError, choose
from csueval.core.lookup import as_pair_scores, in_order
from csueval.core.scores import Scores
from csueval.core.workers import ALL_CORES
from csueval.evaluate.fusion import fused
from csueval.formats.lists.protocol import open_protocol
from csueval.formats.lists.samples import Listed, open_list
from csueval.formats.scores.files import files_of, input_format, output_format, save_scores
from csueval.formats.scores.raw import ReadOptions
from csueval.formats.scores.several_systems import each_system
from csueval.formats.whose_columns import whose_columns
from csueval.study.conversion import imported
from csueval.study.opening import open_systems, require_direction_if_needed

log = logging.getLogger(__name__)


def open_fusion(
    given: Sequence[Scores | Path | str],
    *,
    rule: str = "sum",
    train: Listed | None = None,
    pairs: Mapping[str, Path] | None = None,
    similarity: bool | None = None,
    columns: str | Sequence[str] | None = None,
    failures: str = "refuse",
) -> Scores:
    if (choose(rule, ("sum", "logistic"), "rule") == "logistic") != bool(train):
        raise UsageError(
            f"{Option('rule', 'logistic')} and {Option('train')} go together. Give both."
        )
    failures = choose(failures, ("refuse", "miss", "drop"), "failures")
    of_pairs, columns, _ = whose_columns(columns, bool(pairs))
    protocol = open_protocol(pairs=pairs, columns=of_pairs)
    reading = ReadOptions(similarity=similarity, columns=columns)
    systems, directed = list[Scores](), False
    for one in given:
        if not pairs and isinstance(one, Path | str) and input_format(Path(one)) is None:
            each_column = each_system({"": one}, columns).values()
            systems += [
                imported(Path(one), replace(reading, columns=own)) for _, own in each_column
            ]
            directed = True
            continue
        opened, used = open_systems(
            {str(len(systems) + 1): one}, protocol, reading, None, failures, ALL_CORES
        )
        directed |= used
        for each in opened.values():
            if pairs and isinstance(each, Scores):
                each = in_order(each, protocol.pairs, failures)
            systems.append(each if isinstance(each, Scores) else as_pair_scores(protocol, each))
    require_direction_if_needed(similarity, needed=directed)
    if len(systems) < 2:
        raise UsageError("give the scores of at least two systems.")
    return fused(systems, open_list(train) if train else None, failures)


def write_fusion(given: Sequence[Path], output: str, command: str, **options: Any) -> None:
    output_format(output)
    scores = open_fusion(given, **options)
    read = [file for path in given for file in files_of(path)]
    read += filter(None, [options.get("train"), *(options.get("pairs") or {}).values()])
    provenance = {**scores.provenance, "version": __version__, "command": command}
    save_scores(replace(scores, provenance=provenance), output, None, read)
    log.info(
        "Wrote %s: %s. The z-scores' weights are %s.", output, scores.extent, provenance["weights"]
    )
