"""The several ways in which the functions take files, arrays, frames and matrices."""

from collections.abc import Mapping
from numbers import Number
from pathlib import Path
from typing import Any, TypeAlias

from csueval.core.containers import index_of, own_labels, plain_array, require_one_order, strings
from csueval.core.errors import UsageError
from csueval.core.options import Options
from csueval.core.samples import ImageList
from csueval.core.scores import Scores
from csueval.core.trainings import name_trainings, system_of
from csueval.formats.in_memory import as_path
from csueval.formats.labels import label_systems
from csueval.formats.lists.samples import BOTH_ROLES

Data: TypeAlias = Any  # a path, or what the file would hold: an array, a tensor or a data frame
Several: TypeAlias = Any  # one of those, or a list of them, or a dict that labels them

_ONE = "features distractors eyes covariates listed train mask true_pairs"
_UNLABELLED = {"pairs": "pairs", "scores": "matrix", "genuine": "matrix", "matrices": "matrix"}


def sources(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of a function, with a path, or what stands for one, for each of its data."""
    given = {key: value for key, value in keywords.items() if value is not None}
    for key in given.keys() & _ONE.split():
        given[key] = source(given[key], key)
    for key in given.keys() & _UNLABELLED:
        given[key] = labelled(given[key], key)
    if "names" in given:  # A Series of names has them as its values.
        given["names"] = as_path(given["names"], "names")
    for key in given.keys() & {"gallery", "probes"}:
        if isinstance(given[key], Mapping):
            given[key] = {
                name: source(each, f"{key} '{name}'") for name, each in given[key].items()
            }
        elif not _is_several(given[key]):
            given[key] = source(given[key], key)
    if "templates" in given:
        given["templates"] = each_source(given["templates"], "templates")
    return given


def systems_and_options(matrices: Several, **keywords: Any) -> tuple[dict[str, Any], Options]:
    """From the arguments of an analysis."""
    require_rows_in_order(matrices, keywords)
    for_each = {key: keywords.pop(key, None) for key in ("dev", "distractors")}
    if hasattr(keywords.get("threshold"), "to_dict"):
        keywords["threshold"] = keywords["threshold"].to_dict()
    given = sources(keywords)
    given |= {key: _assigned(each, key) for key, each in for_each.items()}
    if isinstance(impostor := given.get("impostor", ()), Mapping):
        if (others := labelled(impostor, "impostor")).keys() != given.get("genuine", {}).keys():
            raise UsageError("genuine and impostor must have the same labels.")
        impostor = [others[label] for label in given["genuine"]]
    given["impostor"] = each_source(impostor, "impostor")
    subjects, names = given.pop("subjects", ()), keywords.get("names")
    if not _is_one_for_each_row(subjects, names):
        given["subjects"] = each_source(subjects, "subjects")
    elif names is None and any(isinstance(each, Scores) for each in _each(matrices)):
        raise UsageError("subjects has no names. Give a dict or a Series from image to subject.")
    elif isinstance(names, Path | str):
        raise UsageError(f"subjects has no names. Give it a column image, or put them in {names}.")
    else:
        labels = {"subjects": subjects} | ({} if names is None else {"names": names})
        given["names"] = as_path(labels, "subjects")
    return labelled(matrices, "matrices"), Options(**given)


def _assigned(given: Several, what: str) -> list[tuple[str | None, Any]]:
    """One for each system, with any label."""
    if isinstance(given, Mapping):
        return [(system_of(name), each) for name, each in labelled(given, what).items()]
    return [(None, each) for each in each_source(() if given is None else given, what)]


def source(given: Data, name: str) -> Any:
    if isinstance(given, Scores | ImageList):
        return given
    if name.startswith("subjects") and isinstance(given, Mapping):
        return ImageList(strings(list(given)), strings(list(given.values())), name)
    lists = name.startswith(("subjects", "listed", "train", "gallery", "probes"))
    if name == "covariates" and hasattr(given, "to_frame"):
        given = given.to_frame()
    return as_path(given, name, BOTH_ROLES if lists else ("", ""))


def each_source(given: Several, name: str) -> list[Any]:
    if not _is_several(given):
        return [source(given, name)]
    return [source(each, f"{name} {n}" if given[1:] else name) for n, each in enumerate(given, 1)]


def labelled(given: Several, what: str) -> dict[str, Any]:
    """A file is labelled by its stem, and a matrix by its algorithm and, if need be, its place."""
    if isinstance(given, Mapping):
        several = {
            str(label): each_source(each, f"{what} '{label}'") for label, each in given.items()
        }
        if not all(several.values()):
            raise UsageError("each label needs at least one run.")
        return name_trainings(several)
    if all(isinstance(one, Path | str) for one in (given if _is_several(given) else [given])):
        return label_systems(list(map(str, given if _is_several(given) else [given])))
    each = each_source(given, what)
    labels = [getattr(one, "provenance", {}).get("algorithm", _UNLABELLED[what]) for one in each]
    if len(set(labels)) < len(labels):
        labels = [f"{label} {place}" for place, label in enumerate(labels, 1)]
    return dict(zip(labels, each))


def _is_several(given: Any) -> bool:
    """A list of numbers, or of rows, is one array."""
    if not isinstance(given, list | tuple):
        return False
    return not given or not (
        isinstance(given[0], Number | list | tuple) or getattr(given[0], "ndim", 1) == 0
    )


def _is_one_for_each_row(subjects: Any, names: Any) -> bool:
    """Whether `subjects` are bare labels, in the order of the embeddings."""
    if isinstance(subjects, Path | str | ImageList | Mapping) or hasattr(subjects, "columns"):
        return False
    if _is_several(subjects):  # Files are not named twice.
        return all(isinstance(each, str) for each in subjects) and len(set(subjects)) < len(
            subjects
        )
    labels = own_labels(subjects)
    by_position = labels is None or labels.equals(index_of(names))
    return by_position and plain_array(subjects, "subjects").ndim == 1


def _each(several: Several) -> list[Any]:
    entries = several.values() if isinstance(several, Mapping) else [several]
    return [one for each in entries for one in (each if _is_several(each) else [each])]


def require_rows_in_order(systems: Several, keywords: Mapping[str, Any]) -> None:
    """Scores in a Series go by position, with each other and with the pairs. So do embeddings
    whose rows are only numbered, with their names and subjects."""
    scores, embeddings = {}, {}
    for number, one in enumerate([*_each(systems), *_each(keywords.get("scores"))], 1):
        if (index := index_of(one)) is not None and index.nlevels == 1:
            if min(one.shape[1:], default=1) == 1:
                scores[f"scores {number}"] = index
            elif index.dtype.kind in "iu":
                embeddings[f"embeddings {number}"] = index
    if scores:
        pairs = enumerate(map(index_of, _each(keywords.get("pairs"))), 1)
        require_one_order(
            **scores, **{f"pairs {n}": i for n, i in pairs if getattr(i, "nlevels", 1) == 1}
        )
    names, subjects = keywords.get("names"), keywords.get("subjects")
    bare = index_of(subjects) if _is_one_for_each_row(subjects, names) else None
    for key, index in embeddings.items():
        require_one_order(**{key: index}, names=index_of(names), subjects=bare)
