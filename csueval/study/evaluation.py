"""From matrices and a protocol to rates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from csueval.analysis.identification import identification
from csueval.analysis.permutation import permutation
from csueval.analysis.search import Rules
from csueval.core.errors import InputError, UsageError
from csueval.core.identity import identify, relabelled
from csueval.core.matrix import Matrix
from csueval.core.protocol import Protocol
from csueval.core.workers import ALL_CORES, Workers
from csueval.formats.matrices import label_matrices, load_matrix
from csueval.report.results import Rates


@dataclass(frozen=True)
class Choices:
    """The options of the analysis tools."""

    rank: int = 1
    trials: int = 10_000
    seed: int = 0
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
    return Rates(identification(matrices, cast, rank=choices.rank, rules=choices.rules))


def permutations(matrices: Mapping[str, Matrix], protocol: Protocol, choices: Choices) -> Rates:
    """The permutation test, beside the probe sets if the protocol has any."""
    _some(matrices)
    if not protocol.permute:
        raise InputError(
            f'{protocol.source} has no list to permute. Add permute = "LIST", or use csu-rank.'
        )
    fixed = ranks(matrices, protocol, choices).fixed if protocol.gallery else None
    permuted = permutation(
        matrices,
        relabelled(protocol.permute, protocol.subjects),
        trials=choices.trials,
        seed=choices.seed,
        rank=choices.rank,
        rules=choices.rules,
        workers=choices.workers,
    )
    return Rates(fixed, permuted)


def evaluate(matrices: Mapping[str, Matrix], protocol: Protocol, choices: Choices) -> Rates:
    """Whatever the protocol allows."""
    return (permutations if protocol.permute else ranks)(matrices, protocol, choices)


def _some(matrices: Mapping[str, Matrix]) -> list[Matrix]:
    if not matrices:
        raise UsageError("there is no matrix to analyse.")
    return list(matrices.values())
