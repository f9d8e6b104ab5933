"""Study files: a whole experiment in TOML."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from csueval.core import limits
from csueval.core.errors import InputError, Option
from csueval.core.options import SETTINGS, key_of
from csueval.formats.text.tables import finite_number
from csueval.formats.text.toml import known_keys, read_toml

# The keys of each table, and their types. Most are the tools' options of the same names.
_DATA = {
    "images": Path,
    "eyes": Path,
    "eye_model": Path,
    "protocol": Path,
    "train_share": float,
    "seed": int,
    "columns": str,
    "subject_folder": int,
}
FIND = "find"  # in place of an eye file
_OWN_PRESETS = {"ebgm": "ebgm", "onnx": "arcface"}
_PREPROCESS = {"preset": str, "light": str, "size": str, "eye_targets": str, "mask": str}
_MATRIX = (
    dict.fromkeys(
        (
            "path",
            "features",
            "names",
            "list",
            "probes",
            "gallery",
            "subjects",
            "mask",
            "true_pairs",
        ),
        Path,
    )
    | {"measure": str, "scores": str, "from": str, "variable": str, "columns": str}
    | dict.fromkeys(("transpose", "symmetric", "labels_are_subjects"), bool)
)
# The options of the analyses that are no keys of [report], and what a study has for them.
LEFT_OUT = (
    dict.fromkeys(("gallery", "probes", "listed", "pairs", "templates"), "the protocol")
    | dict.fromkeys(("protocol", "subject_folder", "seed"), "[data]")
    | dict.fromkeys(("names", "scores", "genuine", "impostor", "histogram"), "[matrices]")
    | dict.fromkeys(("folds", "runs", "k"), "nothing, since it does not cross-validate")
    | {"curve": "the report's figures", "jobs": "csu-run's own"}
    | {"scheduler": "csu-run's own"}
)
_KEYWORDS = {key_of(name): name for name in SETTINGS if name not in LEFT_OUT}
_REPORT: dict[str, type] = {key: SETTINGS[name].metadata["kind"] for key, name in _KEYWORDS.items()}
_REPORT |= {"measures": str, "figures": bool, "faces": bool, "title": str, "published": Path}
_SEVERAL = {key for key, name in _KEYWORDS.items() if isinstance(SETTINGS[name].default, tuple)}
_FOR_EACH = ("dev", "distractors")  # a file for each system
_SAID = {int: "a whole number", float: "a number", bool: "true or false"}


@dataclass(frozen=True)
class Variant:
    """One algorithm with one value for each parameter."""

    algorithm: str
    parameters: Mapping[str, str]
    preprocess: Mapping[str, str]
    seeds: Sequence[int] = ()  # of several trainings
    swept: bool = False  # It is one of several that differ only in their parameters.


@dataclass(frozen=True)
class Study:
    """Paths start where the command is run. `variants` and `matrices` are keyed by their labels.

    A study of several protocols has only `parts`: a study for each, by its name.
    """

    path: Path
    data: Mapping[str, Any]
    variants: Mapping[str, Variant]
    matrices: Mapping[str, Sequence[Mapping[str, Any]]]  # an entry for each training
    report: Mapping[str, Any]
    parts: Mapping[str, "Study"] = field(default_factory=dict)


def read_study(path: Path) -> Study:
    sections = ("data", "protocols", "preprocess", "algorithms", "matrices", "report")
    tables = known_keys(read_toml(path), sections, str(path))
    data = _typed(tables.get("data", {}), _DATA, path, "data")
    report = known_keys(tables.get("report", {}), _REPORT, f"{path}, [report]")
    protocols = _table(tables.get("protocols", {}), path, "protocols")
    if ("protocol" in data and protocols) or (
        report.keys() & {"measures", "published"} and not protocols
    ):
        raise InputError(
            f"{path}: [protocols] stands in place of the protocol under [data], and only it makes "
            "the table that measures and published are for. Give one or the other."
        )
    parts = {}
    for name, entry in protocols.items():
        entry = {"protocol": entry} if isinstance(entry, str) else entry
        own = _typed(entry, _DATA, path, f"protocols.{name}")
        if "protocol" not in own or not name or name.startswith("-"):
            raise InputError(f"{path}: give [protocols.{name}] a protocol, and a plain name.")
        matrices = _filled_in(tables.get("matrices", {}), name)
        asked = _report(_filled_in(report, name), path)
        parts[name] = _one_protocol(tables | {"matrices": matrices}, data | own, asked, path)
    if parts:
        return Study(path, {}, {}, {}, asked, parts)
    return _one_protocol(tables, data, _report(report, path), path)


def _report(table: dict[str, Any], path: Path) -> dict[str, Any]:
    """Under the keywords of the analyses. What each system has of its own may go by label."""
    found: dict[str, Any] = {}
    for key, given in table.items():
        by_label = key in (*_FOR_EACH, "threshold") and isinstance(given, dict) and bool(given)
        labelled = given.items() if by_label else [(None, given)]
        several = key in _SEVERAL or key == "measures"
        values = [
            (label, _value(key, one, _REPORT[key], path, "report"))
            for label, value in labelled
            for one in (value if several and isinstance(value, list) else [value])
        ]
        plain = values if key in _FOR_EACH else [value for _, value in values]
        found[_KEYWORDS.get(key, key)] = (
            plain if several else dict(values) if by_label else plain[0]
        )
    return found


def _filled_in(entry: Any, protocol: str) -> Any:
    """With the protocol's name for each ``{protocol}``."""
    if isinstance(entry, dict):
        return {key: _filled_in(value, protocol) for key, value in entry.items()}
    if isinstance(entry, list):
        return [_filled_in(each, protocol) for each in entry]
    return entry.replace("{protocol}", protocol) if isinstance(entry, str) else entry


def _one_protocol(
    tables: dict[str, Any], data: dict[str, Any], report: dict[str, Any], path: Path
) -> Study:
    preprocess = _typed(tables.get("preprocess", {}), _PREPROCESS, path, "preprocess")
    variants = [
        pair
        for label, entries in _table(tables.get("algorithms", {}), path, "algorithms").items()
        for pair in _sweep(label, entries, preprocess, path)
    ]
    matrices = {
        label: [
            _matrix(each, path, f"matrices.{label}")
            for each in (entry if isinstance(entry, list) and entry else [entry])
        ]
        for label, entry in _table(tables.get("matrices", {}), path, "matrices").items()
    }
    labels = [*(label for label, _ in variants), *matrices]
    if not 0 < len(labels) <= limits.SYSTEMS or "" in labels:
        raise InputError(
            f"{path} needs from 1 to {limits.SYSTEMS} labelled entries under [algorithms] "
            f"and [matrices]."
        )
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"{path}: two results would be labelled '{twice[0]}'. Rename one.")
    if "train_share" in data and ("protocol" in data or not 0 <= data["train_share"] < 1):
        raise InputError(
            f"{path}: train_share is from 0.0 to below 1, and stands in place of a protocol."
        )
    has_lists = data.keys() & {"protocol", "train_share"}
    if (variants or "train_share" in data) and not ("images" in data and has_lists):
        raise InputError(
            f"{path}: algorithms need images and a protocol under [data]. csu-lists makes a "
            f"protocol."
        )
    if (unused := "columns" if data.get("eyes") == FIND else "eye_model") in data:
        which = "an eye file" if unused == "columns" else f'eyes = "{FIND}"'
        raise InputError(f"{path}: {unused} under [data] is for {which}. Delete it.")
    return Study(path, data, dict(variants), matrices, report)


def _table(found: Any, path: Path, name: str) -> dict[str, Any]:
    if not isinstance(found, dict):
        raise InputError(f"{path}: {name} must be a table, headed [{name}].")
    return found


def as_key(option: Option) -> str | None:
    """How a study spells an option that a message names, if it has it."""
    name, value = key_of(option.name), str(option.value)
    if name == "parameters" and not option.tool:
        return '{} = "{}" under its [algorithms.LABEL]'.format(*value.split("=", 1))
    if option.tool == "eyes":
        return f'eye_model = "{value}" under [data]'
    if name == "similarity":
        name, value = "scores", "similarity" if value == "True" else "distance"
    tables: dict[str, Mapping[str, Any]] = {
        "data": _DATA,
        "preprocess": _PREPROCESS,
        "matrices": _MATRIX,
        "report": _REPORT,
    }
    kinds = {f"under [{table}]": keys[name] for table, keys in tables.items() if name in keys}
    if name in ("subjects", "gallery", "probes"):
        kinds = {"in the protocol": Path, **kinds}
    if not kinds or option.tool not in ("", "convert"):
        return None
    value = f'"{value}"' if {str, Path} & set(kinds.values()) and value else value.lower()
    entry = f"{name} = {value}" if value else name
    return f"{entry} {' or '.join(kinds)}"


def _typed(table: Any, kinds: Mapping[str, type], path: Path, name: str) -> dict[str, Any]:
    entries = known_keys(table, kinds, f"{path}, [{name}]")
    return {key: _value(key, value, kinds[key], path, name) for key, value in entries.items()}


def _value(key: str, value: Any, kind: type, path: Path, name: str) -> Any:
    value = "10" if (key, value) == ("llr", 10) else value
    if type(value) is not (str if kind is Path else kind) and (kind, type(value)) != (float, int):
        wanted = _SAID.get(kind, "text in quotes")
        raise InputError(f"{path}, [{name}]: {key} must be {wanted}, not {value!r}.")
    if kind is not Path or (key, value) == ("eyes", FIND):
        return value
    if not ((file := path.parent / Path(value.replace("\\", "/")).expanduser()).exists() and value):
        raise InputError(
            f"{path}, [{name}]: {key} = {value!r} does not exist. Paths start at {path.parent}."
        )
    return file


def _matrix(entry: Any, path: Path, name: str) -> dict[str, Any]:
    entries = _typed({"path": entry} if isinstance(entry, str) else entry, _MATRIX, path, name)
    for_features = {"features", "names", "measure"}
    if "features" in entries:
        fits = entries.keys() <= {*for_features, "columns"}
    else:
        fits = "path" in entries and for_features.isdisjoint(entries)
    if not fits:
        raise InputError(
            f"{path}, [{name}]: give a path with csu-convert's options, or features with names and "
            f"measure."
        )
    if entries.get("scores", "distance") not in ("distance", "similarity"):
        raise InputError(f'{path}, [{name}]: scores must be "distance" or "similarity".')
    return entries


def _sweep(
    label: str, entries: Any, preprocess: dict[str, str], path: Path
) -> list[tuple[str, Variant]]:
    """A variant for each combination of the parameters that are lists."""
    name = f"algorithms.{label}"
    entries = dict(_table(entries, path, name))
    algorithm = str(entries.pop("algorithm", label))
    seeds = entries.pop("seeds", [])
    whole = isinstance(seeds, list) and all(type(seed) is int and seed >= 0 for seed in seeds)
    if not whole or not len(seeds) == len(set(seeds)) <= limits.SYSTEMS:
        raise InputError(
            f"{path}, [{name}]: seeds must be different whole numbers, as in [1, 2, 3]."
        )
    own = _typed(entries.pop("preprocess", {}), _PREPROCESS, path, f"{name}.preprocess")
    if algorithm.lower() in _OWN_PRESETS:
        own = {"preset": _OWN_PRESETS[algorithm.lower()], **own}
    # Another preset starts afresh.
    settings = (
        own
        if own.get("preset", preprocess.get("preset")) != preprocess.get("preset")
        else preprocess | own
    )
    if algorithm.lower() == "onnx":
        entries = {key: _of_a_network(key, value, path, name) for key, value in entries.items()}
    choices = {
        key: [_text(v) for v in (value if isinstance(value, list) else [value])]
        for key, value in entries.items()
    }
    if not 0 < math.prod(map(len, choices.values())) <= limits.SYSTEMS:
        raise InputError(
            f"{path}, [{name}]: a sweep takes from 1 to {limits.SYSTEMS} combinations."
        )
    variants = []
    for values in itertools.product(*choices.values()):
        parameters = dict(zip(choices, values))
        swept = [
            f"{key}={value}" for key, value in parameters.items() if isinstance(entries[key], list)
        ]
        several = any(each[1:] for each in choices.values())
        variant = Variant(algorithm, parameters, settings, seeds, several)
        variants.append((" ".join([label, *swept]), variant))
    return variants


def _of_a_network(key: str, value: Any, path: Path, name: str) -> Any:
    """Some of its parameters are several numbers, so a list of those need not be a sweep."""
    if not isinstance(value, list) or not all(finite_number(str(v)) is not None for v in value):
        return value
    if key.lower() in ("mean", "std") and len(value) == 3:  # one for each channel
        return ",".join(map(str, value))
    if key.lower() == "size" and len(value) == 2:
        one, other = value
        raise InputError(
            f'{path}, [{name}]: size = {value} could be one size or two. Write "{one}x{other}", '
            f'or ["{one}x{one}", "{other}x{other}"] for a sweep.'
        )
    return value


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
