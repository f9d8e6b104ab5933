"""Algorithms by name: ours, and those that other packages register."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pkgutil import resolve_name
from typing import TypeVar

from csueval.algorithms.base import Algorithm
from csueval.algorithms.parameters import parse_value
from csueval.core.errors import InputError, choose

Chosen = TypeVar("Chosen", bound=Algorithm)

_OURS = {
    "pca": "csueval.algorithms.pca:PCA",
    "lda": "csueval.algorithms.lda:LDA",
    "bayesian": "csueval.algorithms.bayesian:Bayesian",
    "ebgm": "csueval.algorithms.ebgm.algorithm:EBGM",
    "lbp": "csueval.algorithms.lbp:LBP",
    "difference": "csueval.algorithms.difference:Difference",
    "homogeneous": "csueval.algorithms.homogeneous:Homogeneous",
    "texton": "csueval.algorithms.texton:Texton",
    "orientation": "csueval.algorithms.orientation:Orientation",
    "lbp-wpca": "csueval.algorithms.lbp_wpca:WhitenedLBP",
    "onnx": "csueval.algorithms.network:Network",
}


ENTRY_POINT_GROUP = "csueval.algorithms"


def _registered() -> dict[str, str]:
    from importlib.metadata import entry_points

    theirs = {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)}
    return _OURS | {name: place for name, place in theirs.items() if name.lower() not in _OURS}


def algorithm_names() -> list[str]:
    return list(_registered())


def algorithm_name(spelling: str) -> str:
    return spelling if spelling in _OURS else choose(spelling, _registered(), "algorithm")


def algorithm_class(spelling: str) -> type[Algorithm]:
    name = algorithm_name(spelling)
    place = _OURS.get(name) or _registered()[name]
    try:
        found = resolve_name(place)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"the algorithm {name} ({place}) cannot be loaded: {error}. Reinstall its package."
        ) from None
    if not (isinstance(found, type) and issubclass(found, Algorithm)):
        raise InputError(f"the algorithm {name} ({place}) must be a subclass of csueval.Algorithm.")
    return found


def make_algorithm(name: str, parameters: Mapping[str, object]) -> Algorithm:
    return with_parameters(algorithm_class(name)(), parameters)


def with_parameters(algorithm: Chosen, parameters: Mapping[str, object]) -> Chosen:
    """A copy with these parameters, whose names may be in any case and use - for _."""
    declared = {field.name: field for field in fields(algorithm) if field.name != "state"}
    changes = {}
    for spelling, value in parameters.items():
        key = choose(spelling.replace("-", "_"), declared, "parameter")
        changes[key] = parse_value(declared[key], value)
    return replace(algorithm, **changes)
