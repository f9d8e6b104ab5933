"""Making, opening and saving scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from csueval.algorithms.base import Model
from csueval.api.given import Data, Several, each_source, require_rows_in_order, source, sources
from csueval.core.containers import (
    index_of,
    own_labels,
    places_of,
    plain_array,
    require_one_order,
    strings,
)
from csueval.core.errors import UsageError
from csueval.core.protocol import Protocol
from csueval.core.same_picture import require_one_extension
from csueval.core.samples import ImageList, Samples
from csueval.core.scores import IN_MEMORY, Matrix, Scores
from csueval.formats.lists.samples import open_list
from csueval.formats.scores.features import Features
from csueval.formats.scores.files import save_scores
from csueval.formats.stored.model import write_model
from csueval.formats.text.roles import IMAGE, SUBJECT, heading_key
from csueval.tools.conversion import imported, read_options
from csueval.tools.fusing import open_fusion
from csueval.tools.systems import feature_system

_ABOUT = {"image", "subject", *IMAGE.split(), *SUBJECT.split()}
Names: TypeAlias = Sequence[str] | ArrayLike
Subjects: TypeAlias = Mapping[str, str] | Names | None


def from_distances(
    values: ArrayLike,
    probes: Names | None = None,
    gallery: Names | None = None,
    *,
    subjects: Subjects = None,
) -> Matrix:
    """A matrix in which smaller is more alike, and NaN is a comparison that failed.

    Parameters
    ----------
    values : array of shape (probes, gallery images)
        A data frame's own labels are its names, or are put in the order of those that you give.
    probes : sequence of str, optional
        The names of the rows.
    gallery : sequence of str, optional
        The names of the columns. Without them, the matrix is square.
    subjects : dict, Series, table or sequence, optional
        The subject of each name. A sequence, in the order of the names, suits only a square matrix.

    Examples
    --------
    >>> csueval.from_distances([[0.2, 0.7]], ["a2"], ["a1", "b1"])
    <Matrix: 1 probes × 2 gallery images, float64>
    """
    return _matrix(values, probes, gallery, subjects, similarity=False)


def from_similarities(
    values: ArrayLike,
    probes: Names | None = None,
    gallery: Names | None = None,
    *,
    subjects: Subjects = None,
) -> Matrix:
    """A matrix in which larger is more alike. Thresholds stay on that scale.

    Parameters
    ----------
    values, probes, gallery, subjects
        As for `from_distances`.

    Examples
    --------
    >>> csueval.from_similarities([[0.2, 0.7]], ["a2"], ["a1", "b1"]).to_array()
    array([[-0.2, -0.7]])
    """
    return _matrix(values, probes, gallery, subjects, similarity=True)


def from_features(
    features: ArrayLike,
    names: Names | None = None,
    *,
    measure: str = "Cosine",
    subjects: Subjects = None,
) -> Matrix:
    """The square matrix between embeddings. It is computed as it is read.

    Parameters
    ----------
    features : array of shape (images, features)
    names : sequence of str, optional
        By default, a data frame's own labels.
    measure : {"Cosine", "L2", "L1", "Correlation", "ChiSquare", "Intersection"}
    subjects : dict, Series, table or sequence, optional
        The subject of each name.

    Examples
    --------
    >>> csueval.from_features([[0, 0], [3, 4]], ["a", "b"], measure="L2").to_array()
    array([[0., 5.],
           [5., 0.]])
    """
    if about := [h for h in map(str, getattr(features, "columns", ())) if heading_key(h) in _ABOUT]:
        raise UsageError(f"the column {about[0]} of features is no feature. Leave it out.")
    _require_numbered_rows_in_order(features, names, subjects)
    names = _own_names(features) if names is None else names
    values = np.array(plain_array(features, "features"))
    values = values[places_of(names, own_labels(features), "features")] if values.ndim else values
    vectors = Features(values, _samples(names, subjects)).with_copies_marked()
    return feature_system(vectors, measure).matrix(Protocol())


def load(
    path: Data,
    *,
    similarity: bool | None = None,
    format: str | None = None,
    transpose: bool = False,
    symmetric: bool = False,
    labels_are_subjects: bool = False,
    subjects: Data = None,
    listed: Data = None,
    probes: Data = None,
    gallery: Data = None,
    mask: Path | str | None = None,
    true_pairs: Path | str | None = None,
    variable: str | None = None,
    columns: str | None = None,
    subject_folder: int | None = None,
) -> Scores:
    """Open a matrix or a list of pairs, in any format that csu-convert reads.

    Parameters
    ----------
    path : path, array or data frame
    similarity : bool, optional
        Whether larger is more alike. A format that does not say needs it.
    format : str, optional
        Its name, if it is not evident.
    transpose, symmetric, labels_are_subjects : bool
        The columns are the probes; each pair is given one way only; the labels are subjects.
    subjects : ImageList or path, optional
        Who is who.
    listed, probes, gallery : path, optional
        The names of a bare matrix: of both its sides, of its probes, and of its gallery.
    mask, true_pairs : path, optional
        A BEE matrix's mask; PyEER's file of true pairs.
    variable : str, optional
        The array that holds the scores in a .mat or .npz file.
    columns : str, optional
        The roles of a table's columns, as ``label,-,probe,gallery,score`` or ``score=sc``.
    subject_folder : int, optional
        As for `rank`.

    Examples
    --------
    >>> csueval.save(new, "new.csv")
    >>> csueval.load("new.csv", similarity=False).shape
    (120, 120)
    """
    given = sources(locals())
    file, known = (
        source(given.pop("path"), IN_MEMORY),
        each_source(given.pop("subjects", ()), "subjects"),
    )
    given.pop("subject_folder", None)
    return imported(file, read_options(**given), next(iter(known), None), subject_folder)


def fuse(
    systems: Several,
    *,
    rule: str = "sum",
    train: Data = None,
    pairs: Several = (),
    names: Data = None,
    similarity: bool | None = None,
    columns: str | None = None,
    failures: str = "refuse",
) -> Scores:
    """Several algorithms' scores as one algorithm's similarities, as csu-fuse.

    Parameters
    ----------
    systems : list of matrices, lists of pairs or paths
        They must cover the same comparisons.
    rule : {"sum", "logistic"}
        Add the z-scores, or weigh them by a logistic regression.
    train : ImageList or path, optional
        The images to fit that on. Their subjects then count as in training.
    pairs, names, similarity, columns, failures
        As for `verify`.

    Examples
    --------
    >>> csueval.fuse([old, new])
    <Matrix: 120 probes × 120 gallery images, float64>
    """
    require_rows_in_order(systems, locals())
    given = sources(locals())
    return open_fusion(each_source(given.pop("systems"), "system"), **given)


def save(matrix: Scores | Model, path: Path | str, *, to: str | None = None) -> None:
    """Write scores, or a model from `train`.

    Parameters
    ----------
    matrix : Matrix, list of pairs or model
    path : path
    to : str, optional
        The format of scores, if the name does not say.

    Examples
    --------
    >>> csueval.save(new, "new.h5")
    """
    if not isinstance(matrix, Model):
        save_scores(matrix, path, to)
    elif to:
        raise UsageError("a model has only one format.")
    else:
        write_model(matrix, Path(path))


def _matrix(
    values: ArrayLike,
    probes: Names | None,
    gallery: Names | None,
    subjects: Subjects,
    similarity: bool,
) -> Matrix:
    _require_numbered_rows_in_order(values, probes, subjects)
    own = [own_labels(values, axis) for axis in (0, 1)]
    if probes is None:
        probes, gallery = _own_names(values), own[1] if gallery is None else gallery
        gallery = None if gallery is not None and set(gallery) == set(probes) else gallery  # type: ignore[arg-type]
    if gallery is not None:
        require_one_extension(strings(probes), strings(gallery), IN_MEMORY)
    rows = _samples(probes, subjects, by_position=gallery is None)
    columns = rows if gallery is None else _samples(gallery, subjects, by_position=False)
    # A copy, so that the caller may reuse the array.
    scores = np.array(plain_array(values, IN_MEMORY))
    if scores.ndim == 2:
        scores = scores[places_of(probes, own[0], IN_MEMORY)]
        scores = scores[:, _by_heading(values, strings(probes if gallery is None else gallery))]
        scores = scores[:, places_of(probes if gallery is None else gallery, own[1], IN_MEMORY)]
    return Matrix.from_array(scores, rows, columns, similarity=similarity)


def _by_heading(values: ArrayLike, names: list[str]) -> list[int] | slice:
    """A frame of polars or Arrow has no index, but its headings may be the names."""
    headings = getattr(values, "column_names", getattr(values, "columns", ()))
    if index_of(values) is not None or set(headings) != set(names):
        return slice(None)
    place = {heading: i for i, heading in enumerate(headings)}
    return [place[name] for name in names]


def _require_numbered_rows_in_order(
    values: ArrayLike, names: Names | None, subjects: Subjects
) -> None:
    """Row numbers that count from 0 are no labels, but another's may be those numbers shuffled."""
    given = {"the rows": values, "the names": names, "the subjects": subjects}
    indexes = {
        key: index_of(each)
        for key, each in given.items()
        if not (key == "the subjects" and hasattr(each, "columns"))
    }
    if any(index is not None and own_labels(given[key]) is None for key, index in indexes.items()):
        require_one_order(**indexes)


def _own_names(values: ArrayLike) -> Names:
    if (names := own_labels(values)) is None:
        raise UsageError("these rows have no labels of their own. Give their names.")
    return names


def _samples(names: Names, subjects: Subjects, by_position: bool = True) -> Samples:
    samples = Samples(strings(names), source=IN_MEMORY)
    if subjects is None:
        return samples
    if isinstance(subjects, Mapping | Path | str | ImageList) or hasattr(subjects, "columns"):
        labels = open_list(source(subjects, "subjects")).subjects_of(samples)
    elif (places := places_of(names, own_labels(subjects), "subjects")) != slice(
        None
    ) or by_position:
        labels = strings(plain_array(subjects, "subjects")[places])
    else:
        raise UsageError("with a gallery of its own, subjects must map each name to its subject.")
    return replace(samples, subjects=labels)
