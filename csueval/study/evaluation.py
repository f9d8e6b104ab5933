"""From matrices and a protocol to rates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from csueval.core.errors import InputError, UsageError
from csueval.core.identity import identify, relabelled
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate.breakdown import breakdown
from csueval.evaluate.permute import permutation
from csueval.evaluate.rank import identification
from csueval.evaluate.search import Rules
from csueval.evaluate.subject_scores import PERMUTED
from csueval.formats.lists.covariates import read_covariates
from csueval.formats.scores.files import label_matrices, load_matrix
from csueval.report.results import Rates


@dataclass(frozen=True)
class Choices:
    """The options of the analysis tools."""

    rank: int = 1
    trials: int = 10_000
    seed: int = 0
    baseline: str | None = None
    covariates: Path | None = None
    by: Sequence[str] = ()
    id_width: int = 5
    failures: str = "refuse"
    allow_worse_than_chance: bool = False
    workers: Workers = field(default=ALL_CORES, compare=False)

    @property
    def rules(self) -> Rules:
        return Rules(self.failures, self.allow_worse_than_chance)


def open_matrices(arguments: Sequence[str], protocol: Protocol) -> dict[str, Matrix]:
    """Open each ``PATH`` or ``NAME=PATH``, for the probes that `protocol` needs."""
    needed = protocol.row_names()
    return {
        label: load_matrix(path, needed=needed) for label, path in label_matrices(arguments).items()
    }


def ranks(matrices: Mapping[str, Matrix], protocol: Protocol, choices: Choices) -> Rates:
    """The protocol's probe sets or, if it has no lists, each matrix's rows against its columns."""
    if protocol.permute and not protocol.gallery:
        raise InputError(
            f"{protocol.source} has no gallery and probes. Add them, or use csu-permute."
        )
    cast = identify(protocol, _some(matrices), id_width=choices.id_width)
    if choices.by and not choices.covariates:
        raise UsageError("--by names columns of a table. Give that with --covariates.")
    covariates = read_covariates(choices.covariates, choices.by) if choices.covariates else None
    fixed = identification(
        matrices, cast, rank=choices.rank, baseline=choices.baseline, rules=choices.rules
    )
    return Rates(fixed, breakdown=breakdown(fixed, covariates) if covariates else None)


def permutations(matrices: Mapping[str, Matrix], protocol: Protocol, choices: Choices) -> Rates:
    """The permutation test, beside the probe sets if the protocol has any."""
    _some(matrices)
    if not protocol.permute and not protocol.gallery:
        protocol = replace(protocol, permute=protocol.subjects or own_list(matrices))
    if not protocol.permute:
        raise InputError(
            f'{protocol.source} has no list to permute. Add permute = "LIST", or use csu-rank.'
        )
    if PERMUTED in protocol.probes:
        raise InputError(f"{protocol.source}: the name {PERMUTED} is taken. Rename that probe set.")
    if choices.covariates and not protocol.gallery:
        raise UsageError("a breakdown needs a gallery and probes. Give a protocol that has them.")
    for matrix in matrices.values() if protocol.gallery else ():
        try:
            matrix.find_rows(protocol.permute.names, protocol.permute.source)
            matrix.find_columns(protocol.permute.names, protocol.permute.source)
        except InputError as error:
            raise InputError(
                f"{error} For the probe sets alone, use csu-rank, or csu-report --no-permutation."
            ) from None
    rates = ranks(matrices, protocol, choices) if protocol.gallery else Rates(None)
    permuted = permutation(
        matrices,
        relabelled(protocol.permute, protocol.subjects),
        trials=choices.trials,
        seed=choices.seed,
        rank=choices.rank,
        baseline=choices.baseline,
        rules=choices.rules,
        workers=choices.workers,
    )
    return replace(rates, permuted=permuted)


def evaluate(matrices: Mapping[str, Matrix], protocol: Protocol, choices: Choices) -> Rates:
    """Whatever the protocol allows."""
    return (permutations if protocol.permute else ranks)(matrices, protocol, choices)


def own_list(matrices: Mapping[str, Matrix]) -> ImageList:
    """The probes of the first matrix that knows its subjects."""
    for matrix in matrices.values():
        if matrix.probe_subjects:
            return ImageList(matrix.probes, matrix.probe_subjects, matrix.source)
    raise UsageError("no matrix knows its subjects. Give a protocol, or a list of the images.")


def _some(matrices: Mapping[str, Matrix]) -> list[Matrix]:
    if not matrices:
        raise UsageError("there is no matrix to analyse.")
    return list(matrices.values())
