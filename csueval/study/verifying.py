"""From matrices or score lists to error rates."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from csueval.core.errors import InputError, counted, some
from csueval.core.identity import identify
from csueval.core.protocol import Protocol
from csueval.core.scores import Matrix
from csueval.evaluate.search import Rules, Search
from csueval.evaluate.verify import (
    Verified,
    Wanted,
    verify_cases,
    verify_search,
    with_open_set,
)
from csueval.formats.scores.raw import Reading, as_matrix
from csueval.metrics.tradeoff import Cases
from csueval.report.verification import ErrorRates
from csueval.study.evaluation import Choices

if TYPE_CHECKING:
    from csueval.formats.scores.score_lists import ScoreList


def verify(
    matrices: Mapping[str, Matrix], protocol: Protocol, wanted: Wanted, choices: Choices
) -> ErrorRates:
    """The protocol's probe sets; else its list against itself; else rows against columns."""
    cast = identify(protocol.with_gallery(), list(matrices.values()), id_width=choices.id_width)
    jobs = [(algorithm, probe_set) for algorithm in matrices for probe_set in cast.probes]

    def verified(label: tuple[str, str]) -> Verified:
        search = Search(matrices[label[0]], cast.probes[label[1]], cast.gallery, choices.rules)
        return verify_search(search, label, wanted)

    return ErrorRates(
        list(choices.workers.map(verified, jobs, "Verifying")),
        wanted.rank,
        cast.rule,
        distractors=any(m.distractors for m in matrices.values()),
    )


def verify_lists(
    lists: Mapping[Path, "ScoreList"],
    label: str,
    similarity: bool,
    wanted: Wanted,
    choices: Choices,
) -> ErrorRates:
    """One file of both kinds, or one of each. Here `failures` may also be ``drop``."""
    for path, listed in lists.items():
        if len(failed := listed.lines[np.isnan(listed.scores)]) and choices.failures == "refuse":
            raise InputError(
                f"{path} has {counted(len(failed), 'missing score')}, on lines "
                f"{some(failed[:3], len(failed))}. "
                "Count them as the worst with --failures miss, or leave them out with --failures "
                "drop."
            )
    first, source = next(iter(lists.values())), " and ".join(map(str, lists))
    scores = np.concatenate([listed.scores for listed in lists.values()]) * (
        -1 if similarity else 1
    )
    is_genuine, missing = (
        np.concatenate([listed.genuine for listed in lists.values()]),
        np.isnan(scores),
    )
    kept = ~missing | (choices.failures == "miss")
    scores[missing] = np.inf
    genuine, impostor = is_genuine & kept, ~is_genuine & kept
    subjects = None
    if first.subjects and genuine.any():
        subjects = (
            first.subjects[0][genuine],
            first.subjects[0][impostor],
            first.subjects[1][impostor],
        )
    rules = Rules("miss", choices.allow_worse_than_chance)
    verified = verify_cases(
        Cases.of(scores[genuine], scores[impostor], subjects),
        (label, "scores"),
        source,
        similarity,
        wanted,
        rules,
    )
    if first.table and kept.all():
        matrix = as_matrix(first.table, Reading(similarity=similarity), source)
        cast = identify(Protocol(), [matrix])
        verified = with_open_set(
            verified, Search(matrix, cast.all_probes(), cast.gallery, rules), wanted
        )
    elif wanted.fpirs:
        raise InputError(
            f"{source} does not compare each probe with the whole gallery, so it has no FPIR."
        )
    return ErrorRates(
        [replace(verified, failures=int(missing.sum()))], wanted.rank, dropped=not kept.all()
    )
