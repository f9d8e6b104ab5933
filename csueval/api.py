"""What ``import csueval`` offers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from csueval.algorithms.base import Algorithm, State, Training
from csueval.algorithms.measures import Measure
from csueval.algorithms.parameters import parameter
from csueval.core.errors import InputError, UsageError
from csueval.core.identity import looked_up
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix
from csueval.evaluate.crossval import cross_validation
from csueval.evaluate.search import Rules
from csueval.evaluate.verify import Wanted
from csueval.formats.lists.protocol import read_protocol
from csueval.formats.lists.samples import read_list
from csueval.formats.scores.arrays import strings
from csueval.formats.scores.features import Features
from csueval.formats.scores.files import load_matrix, save_matrix
from csueval.formats.scores.raw import Labels, Reading
from csueval.report.crossval import CrossValidatedRates
from csueval.report.results import Rates
from csueval.report.verification import ErrorRates
from csueval.study import evaluation, verifying
from csueval.study.distances import feature_system

__all__ = [
    "Algorithm",
    "ImageList",
    "InputError",
    "Matrix",
    "Measure",
    "Protocol",
    "Rates",
    "State",
    "Training",
    "compare",
    "crossval",
    "from_distances",
    "from_features",
    "from_similarities",
    "load",
    "parameter",
    "permute",
    "rank",
    "read_list",
    "read_protocol",
    "save",
    "verify",
]

Names: TypeAlias = Sequence[str] | ArrayLike
Subjects: TypeAlias = Mapping[str, str] | Names | None
Matrices: TypeAlias = Matrix | Mapping[str, Matrix | Path | str]
Listed: TypeAlias = ImageList | Path | str


class Options(TypedDict, total=False):
    """As the tools' options of the same names."""

    rank: int
    trials: int
    seed: int
    baseline: str
    id_width: int
    failures: str
    allow_worse_than_chance: bool


def from_distances(
    values: ArrayLike, probes: Names, gallery: Names | None = None, *, subjects: Subjects = None
) -> Matrix:
    """A matrix with a row for each probe, in which smaller is more alike and NaN is missing.

    Without `gallery` it is square. `subjects` maps names to subjects; for a square matrix it may
    also be a sequence in the order of the names.
    """
    return _matrix(values, probes, gallery, subjects, similarity=False)


def from_similarities(
    values: ArrayLike, probes: Names, gallery: Names | None = None, *, subjects: Subjects = None
) -> Matrix:
    """As `from_distances`, for scores in which larger is more alike."""
    return _matrix(values, probes, gallery, subjects, similarity=True)


def from_features(
    features: ArrayLike, names: Names, *, measure: str = "Cosine", subjects: Subjects = None
) -> Matrix:
    """The square matrix between embeddings, given a row for each name."""
    labels = Labels(strings(names), _subjects_of(strings(names), subjects))
    return feature_system(Features(np.array(features), labels), measure).matrix(Protocol())


def load(
    path: Path | str,
    *,
    similarity: bool | None = None,
    transpose: bool = False,
    labels_are_subjects: bool = False,
) -> Matrix:
    """Open a matrix. A format that does not state its direction needs `similarity`."""
    return load_matrix(
        path,
        Reading(
            similarity=similarity, transpose=transpose, labels_are_subjects=labels_are_subjects
        ),
    )


def save(matrix: Matrix, path: Path | str, *, to: str | None = None) -> None:
    """Write a matrix, in the format that the name or `to` says."""
    save_matrix(matrix, path, to)


def rank(
    matrices: Matrices,
    protocol: Protocol | Path | str | None = None,
    *,
    gallery: Listed | None = None,
    probes: Listed | None = None,
    subjects: Listed | None = None,
    **options: Unpack[Options],
) -> Rates:
    """As csu-rank. `matrices` maps labels to matrices or their paths."""
    if protocol and (gallery or probes):
        raise UsageError("give a protocol, or a gallery and probes; not both.")
    listed = Protocol(
        _list(gallery) if gallery else None, {"probes": _list(probes)} if probes else {}
    )
    chosen = _protocol(protocol) if protocol else listed
    chosen = replace(chosen, subjects=_list(subjects)) if subjects else chosen
    return evaluation.ranks(_opened(matrices), chosen, evaluation.Choices(**options))


def permute(matrices: Matrices, images: Listed | None = None, **options: Unpack[Options]) -> Rates:
    """As csu-permute --list. Without `images`, the first matrix's own subjects serve."""
    opened = _opened(matrices)
    return evaluation.permutations(
        opened, Protocol(permute=_list_or_own(images, opened)), evaluation.Choices(**options)
    )


def compare(
    matrices: Matrices, protocol: Protocol | Path | str | None = None, **options: Unpack[Options]
) -> Rates:
    """All that a protocol allows: its probe sets and its permutation test."""
    chosen = _protocol(protocol) if protocol else Protocol()
    return evaluation.evaluate(_opened(matrices), chosen, evaluation.Choices(**options))


def verify(
    matrices: Matrices,
    protocol: Protocol | Path | str | None = None,
    *,
    fmrs: Sequence[float] = (),
    fpirs: Sequence[float] = (),
    threshold: float | None = None,
    **options: Unpack[Options],
) -> ErrorRates:
    """As csu-verify."""
    chosen, choices = _protocol(protocol) if protocol else Protocol(), evaluation.Choices(**options)
    return verifying.verify(
        _opened(matrices), chosen, Wanted(fmrs, fpirs, threshold, choices.rank), choices
    )


def crossval(
    matrices: Matrices,
    images: Listed | None = None,
    *,
    folds: int = 10,
    runs: int = 20,
    k: int = 1,
    seed: int = 0,
    failures: str = "refuse",
) -> CrossValidatedRates:
    """As csu-crossval."""
    opened = _opened(matrices)
    listed = _list_or_own(images, opened)
    return CrossValidatedRates(
        cross_validation(
            opened, listed, folds=folds, runs=runs, k=k, seed=seed, rules=Rules(failures)
        )
    )


def _matrix(
    values: ArrayLike, probes: Names, gallery: Names | None, subjects: Subjects, similarity: bool
) -> Matrix:
    if gallery is not None and subjects is not None and not isinstance(subjects, Mapping):
        raise UsageError("with a gallery of its own, subjects must map each name to its subject.")
    rows, columns = strings(probes), strings(probes if gallery is None else gallery)
    return Matrix.from_array(
        np.array(values),  # a copy, so that the caller may reuse the array
        rows,
        columns,
        similarity=similarity,
        probe_subjects=_subjects_of(rows, subjects),
        gallery_subjects=_subjects_of(columns, subjects),
    )


def _subjects_of(names: list[str], subjects: Subjects) -> list[str] | None:
    if not isinstance(subjects, Mapping):
        return None if subjects is None else strings(subjects)
    known = ImageList(strings(list(subjects)), strings(list(subjects.values())), "subjects")
    return looked_up(ImageList(names, names, "the matrix"), known)


def _opened(matrices: Matrices) -> dict[str, Matrix]:
    if isinstance(matrices, Matrix):
        return {matrices.provenance.get("algorithm", "matrix"): matrices}
    return {
        label: replace(m, source=f"the matrix '{label}'") if isinstance(m, Matrix) else load(m)
        for label, m in matrices.items()
    }


def _protocol(given: Protocol | Path | str) -> Protocol:
    return given if isinstance(given, Protocol) else read_protocol(given)


def _list(given: Listed) -> ImageList:
    return given if isinstance(given, ImageList) else read_list(given)


def _list_or_own(given: Listed | None, matrices: Mapping[str, Matrix]) -> ImageList:
    return _list(given) if given else evaluation.own_list(matrices)
