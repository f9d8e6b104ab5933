"""The several ways in which the functions take files and matrices."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from csueval.core.errors import UsageError
from csueval.core.options import Options
from csueval.core.scores import Scores
from csueval.core.trainings import name_trainings, system_of
from csueval.formats.labels import label_systems

Files: TypeAlias = Path | str | Sequence[Path | str] | Mapping[str, Any]


def systems_and_options(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], Options]:
    """From the arguments of an analysis."""
    given = {"listed" if key == "images" else key: value for key, value in keywords.items()}
    systems = labelled(given.pop("matrices"))
    given |= {key: labelled_paths(given.get(key, ())) for key in ("pairs", "scores", "genuine")}
    if isinstance(impostor := given.get("impostor", ()), Mapping):
        if (others := labelled_paths(impostor)).keys() != given["genuine"].keys():
            raise UsageError("genuine and impostor must have the same labels.")
        impostor = [others[label] for label in given["genuine"]]
    if isinstance(dev := given.get("dev", ()), Mapping):
        given["dev"] = [(system_of(name), path) for name, path in labelled_paths(dev).items()]
    else:
        given["dev"] = [(None, path) for path in paths(dev)]
    subjects = given.get("subjects") or ()
    subjects = subjects if isinstance(subjects, list | tuple) else [subjects]
    given["subjects"] = [Path(each) if isinstance(each, str) else each for each in subjects]
    given |= {key: as_path(given.get(key)) for key in ("names", "covariates")}
    given |= {"impostor": paths(impostor), "templates": paths(given.get("templates", ()))}
    return systems, Options(**given)


def as_path(given: Path | str | None) -> Path | None:
    return Path(given) if given else None


def paths(given: Path | str | Iterable[Path | str]) -> list[Path]:
    each = [given] if isinstance(given, Path | str | Scores) else given
    return list(labelled_paths(dict(enumerate(each))).values())


def labelled_paths(given: Any) -> dict[str, Path]:
    found = labelled(given)
    if not all(isinstance(path, Path | str) for path in found.values()):
        raise UsageError("these scores must be in files. Write them with csueval.save.")
    return {label: Path(path) for label, path in found.items()}


def labelled(given: Any) -> dict[str, Any]:
    """A file is labelled by its stem, and a matrix by its algorithm and, if need be, its place."""
    if isinstance(given, Mapping):
        several = {str(k): v if isinstance(v, list | tuple) else [v] for k, v in given.items()}
        if not all(several.values()):
            raise UsageError("each label needs at least one training.")
        return name_trainings(
            {k: [Path(e) if isinstance(e, str) else e for e in v] for k, v in several.items()}
        )
    each = given if isinstance(given, list | tuple) else [given]
    if all(isinstance(one, Path | str) for one in each):
        return label_systems(list(map(str, each)))
    if not all(isinstance(one, Scores) for one in each):
        raise UsageError(
            "give paths, or matrices from csueval.from_distances and the like, or a dict that "
            "labels them."
        )
    labels = [one.provenance.get("algorithm", "matrix") for one in each]
    if len(set(labels)) < len(labels):
        labels = [f"{label} {place}" for place, label in enumerate(labels, 1)]
    return dict(zip(labels, each))
