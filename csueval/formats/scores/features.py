"""Feature vectors (embeddings) that another program computed."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array, codes
from csueval.core.containers import strings
from csueval.core.errors import InputError, Option, UsageError, some
from csueval.core.names import image_name
from csueval.core.same_person import folder_levels, folder_rule
from csueval.core.same_picture import checksums_of_copies
from csueval.core.samples import Samples
from csueval.formats.lists.samples import NAME_ARRAYS, SUBJECT_ARRAYS, read_labels
from csueval.formats.output import new_file, require_space
from csueval.formats.scores.array_files import Arrays, contents, key_among, open_arrays
from csueval.formats.scores.raw import Labels, named_after_subjects
from csueval.formats.stored.samples import ROLES as STORED_ROLES
from csueval.formats.stored.samples import sample_lists, samples_from
from csueval.formats.text.tables import TextTable, number

log = logging.getLogger(__name__)
FEATURE_ARRAYS = ("features", "embeddings", "feats", "feature", "embedding")
_NOT_FOR_COSINE, _MEASURE, _PROVENANCE = "not_for_cosine", "compared_by", "csueval_provenance"


@dataclass(frozen=True)
class Features:
    """A row of `values` for each sample."""

    values: Array
    samples: Samples
    training: Samples | None = None
    provenance: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        values, source = self.values, self.samples.source
        _require_rows(values, source)
        if len(self.samples) != len(values):
            raise InputError(f"{source} has {len(values):,} rows, and needs a name for each.")

    def with_copies_marked(self) -> "Features":
        checksums = checksums_of_copies(self.values)
        return replace(self, samples=replace(self.samples, checksums=checksums))


def _require_rows(values: Array, source: str) -> None:
    if values.ndim != 2 or values.dtype.kind not in "fiub" or not values.size:
        raise InputError(
            f"{source} holds {values.dtype} of shape {values.shape}. Give a row of numbers for "
            "each image."
        )


def write_features(features: Features, path: Path, measure: str | None) -> None:
    """With all that a matrix would record. `measure` is None if the algorithm has its own."""
    samples, values = features.samples, features.values
    arrays: dict[str, Any] = {"features": values, "names": samples.names}
    arrays |= {"subjects": samples.subjects} if samples.subjects else {}
    arrays |= {"checksums": samples.checksums} if samples.checksums else {}
    arrays |= {
        **sample_lists(features.training, "training"),
        _PROVENANCE: json.dumps(features.provenance),
    }
    arrays |= {_MEASURE: measure} if measure else {_NOT_FOR_COSINE: True}
    require_space(path, values.nbytes)
    with new_file(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)
    log.info("Wrote %s: %s features.", path, " rows of ".join(f"{n:,}" for n in values.shape))


def read_vectors(path: Path, like: Features) -> tuple[Array, list[str]]:
    """More features of the same length, and their names if they have any."""
    values, labels = _read(path, None)
    if (
        values.dtype.kind not in "fiub"
        or values.shape[1:] != like.values.shape[1:]
        or not len(values)
    ):
        raise InputError(
            f"{path} has the shape {values.shape}. Give rows of {like.values.shape[1]} numbers, as "
            f"in {like.samples.source}."
        )
    return values, list(map(image_name, labels.names))


@dataclass(frozen=True)
class FeatureRows:
    """As a file has them. The labels may have no names, and their names may repeat."""

    values: Array
    labels: Labels
    path: Path
    naming: Path | None = None  # the list that gave the labels

    def __post_init__(self) -> None:
        _require_rows(self.values, str(self.path))

    @cached_property
    def _recorded(self) -> dict[str, list[str]]:
        """What csu-distances saves beside the features."""
        keys = "checksums", *STORED_ROLES["training"], _NOT_FOR_COSINE, _MEASURE, _PROVENANCE
        arrays = open_arrays(self.path) if self.path.suffix.lower() == ".npz" else None
        return {key: arrays.strings(key) for key in keys if arrays and key in arrays.shapes}

    @property
    def training(self) -> Samples | None:
        return samples_from(self._recorded, "training", self.path) or None

    def default_measure(self) -> str:
        if _NOT_FOR_COSINE in self._recorded:
            raise InputError(
                f"{self.path} has the features of an algorithm that does not compare them by "
                "cosine. Use its matrix, or choose a measure, as in "
                f"{Option('parameters', 'measure=L2', 'distances')}."
            )
        return self._recorded.get(_MEASURE, ["Cosine"])[0]

    def named(self) -> Features:
        labels, path = self.labels, self.path
        if not (labels.names or labels.subjects):
            raise UsageError(
                f"{path} does not name its rows. Give a list in their order with {Option('names')}."
            )
        if not labels.names:
            labels = named_after_subjects(labels.subjects or (), "image")
        if 2 * len(set(labels.names)) <= len(labels.names):
            raise InputError(
                f"{self.naming or path} has few different names, such as "
                f"{some(dict.fromkeys(labels.names))}. If they are the people, head that column "
                "subject, or call that array subjects. If not, give each image a name of its own."
            )
        samples = Samples(labels.names, labels.subjects, str(path))
        found = Features(self.values, samples, self.training)
        if checksums := self._recorded.get("checksums"):
            provenance = json.loads(self._recorded.get(_PROVENANCE, ["{}"])[0])
            return replace(
                found, samples=replace(samples, checksums=checksums), provenance=provenance
            )
        return found.with_copies_marked()


def read_feature_rows(
    file: Path | TextTable,
    names: Path | None = None,
    listed: Path | None = None,
    columns: str | None = None,
) -> FeatureRows:
    """`names` is a list in the order of the rows. `listed` serves as one if the file has none."""
    path = file.path if isinstance(file, TextTable) else file
    values, labels = _read(file, columns)
    naming = names or (None if labels.names else listed)
    if naming:
        given = read_labels(naming, len(values) if values.ndim else 0, alone=True)
        if _are_subjects(given):
            log.info("The labels in %s repeat, and are taken as the subjects.", naming)
            labels = Labels(labels.names, given.names)
        elif labels.names and list(map(image_name, labels.names)) != list(
            map(image_name, given.names)
        ):
            raise InputError(
                f"{path} names its own rows, and {naming} names them differently. "
                f"Leave out {Option('names')}."
            )
        else:
            labels = Labels(given.names, given.subjects or labels.subjects)
    return FeatureRows(values, labels, path, naming)


def _are_subjects(labels: Labels) -> bool:
    """Numbers that repeat cannot name images. They are what classifiers call labels."""
    if labels.subjects:
        return labels.subjects is labels.names
    different = set(labels.names)
    return len(different) < len(labels.names) and None not in map(number, different)


def _read(file: Path | TextTable, columns: str | None) -> tuple[Array, Labels]:
    """The labels have no names if the file gives none."""
    path = file.path if isinstance(file, TextTable) else file
    if arrays := open_arrays(path):
        values, labels = _of_arrays(arrays, path, columns)
        roles = ["features"] * (values.shape[1] if values.ndim == 2 else 0)
        log.info("Read %s: %s features.", path, " rows of ".join(f"{n:,}" for n in values.shape))
    else:
        from csueval.formats.scores.feature_table import read_feature_table

        table = file if isinstance(file, TextTable) else TextTable(path, limits.SCORE_BYTES)
        values, labels, roles = read_feature_table(table, columns)
    told = columns and ("=" not in columns or "features" in columns)
    return (values, labels) if told else _without_class_numbers(values, labels, roles, path)


def _of_arrays(arrays: Arrays, path: Path, columns: str | None) -> tuple[Array, Labels]:
    wanted = {"features": FEATURE_ARRAYS, "image": NAME_ARRAYS, "subject": SUBJECT_ARRAYS}
    keys = {r: key_among(arrays, names, r == "features") for r, names in wanted.items()}
    if columns:
        from csueval.formats.scores.feature_table import ROLES, roles_in_order

        keys |= ROLES.renamed(columns) if "=" in columns else {}
    if keys["features"] is None or not arrays.shapes.keys() >= set(keys.values()) - {None}:
        raise InputError(
            f"{path} has the arrays {contents(arrays)}. Call them features, names and "
            f"subjects, or say which is which with {Option('columns', 'features=NAME,image=NAME')}."
        )
    values = arrays.array(keys.pop("features") or "")
    while values.ndim > 2 and 1 in values.shape:
        values = values.squeeze(values.ndim - 1 - values.shape[::-1].index(1))
    if values.ndim == 3 and values.shape[1] == 2:  # the two rows of each pair
        values = values.reshape(-1, values.shape[2])
    texts = {role: arrays.strings(key) for role, key in keys.items() if key}
    counts = set(map(len, texts.values()))
    if values.ndim == 2 and counts == {values.shape[1]} != {len(values)}:
        values = values.T  # MATLAB's users often keep a column for each image.
    if columns and "=" not in columns and values.ndim == 2:
        roles = np.array(roles_in_order(columns, values.shape[1], path))
        texts |= {r: strings(values[:, roles == r]) for r in ("image", "subject") if r in roles}
        values = values[:, roles == "features"]
    return values, Labels(texts.get("image", ()), texts.get("subject"))


def _without_class_numbers(
    values: Array, labels: Labels, roles: list[str], path: Path
) -> tuple[Array, Labels]:
    """Whole numbers at either end, beside fractions, are more likely labels than a feature."""
    if values.ndim != 2 or values.dtype.kind != "f" or min(values.shape) < 3:
        return values, labels
    some_rows = values[:: max(1, len(values) // 1000)]
    with np.errstate(invalid="ignore"):
        whole = np.count_nonzero(some_rows % 1 > 0, axis=0) == 0
    for end in (0, -1):
        step = 1 + 2 * end
        run = int(np.argmin(whole[::step]))  # A feature that is always 0 does no harm.
        if 2 * whole.sum() >= len(whole) or not np.nansum(abs(some_rows[:, ::step][:, :run])):
            continue
        column, names = strings(values[:, end]), list(map(image_name, labels.names))
        known = [map(folder_rule(level), names) for level in folder_levels(names or [""])]
        if any(
            np.array_equal(codes(column), codes(each)) for each in (*known, labels.subjects or ())
        ):
            log.info("A column of whole numbers in %s tells the people, and is no feature.", path)
            roles = [*roles]
            roles[_feature_position(roles, end)] = "-" if "subject" in roles else "subject"
            labels = Labels(labels.names, labels.subjects or column)
            return _without_class_numbers(np.delete(values, end, axis=1), labels, roles, path)
        raise _could_be_labels(roles, end, run, path)
    return values, labels


def _feature_position(roles: list[str], end: int) -> int:
    return [i for i, role in enumerate(roles) if role == "features"][end]


def _could_be_labels(roles: list[str], end: int, run: int, path: Path) -> InputError:
    from csueval.formats.scores.feature_table import spelled

    at = _feature_position(roles, end)
    others = (role for role in ("subject", "image", "-") if role == "-" or role not in roles)
    before, after = roles[: at + end * (run - 1)], roles[at + 1 + (end + 1) * (run - 1) :]
    fillings = [[role] for role in others] if run == 1 else [["-"] * run]
    choices = (str(spelled([*before, *filling, *after])) for filling in fillings)
    return InputError(
        f"{path}: column {at + 1} has whole numbers, unlike the features. Say what it is with "
        f"{' or '.join(choices)}; or, if it is a feature, with {spelled(roles)}."
    )
