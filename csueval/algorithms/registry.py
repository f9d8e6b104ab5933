"""Algorithms by name: ours, and those that other packages register."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pkgutil import resolve_name
from typing import TypeVar

from csueval.algorithms.base import Algorithm
from csueval.algorithms.parameters import parse_value
from csueval.core.errors import choose

Chosen = TypeVar("Chosen", bound=Algorithm)

_OURS = {
    "pca": "csueval.algorithms.pca:PCA",
    "lbp": "csueval.algorithms.lbp:LBP",
    "difference": "csueval.algorithms.difference:Difference",
    "homogeneous": "csueval.algorithms.homogeneous:Homogeneous",
    "texton": "csueval.algorithms.texton:Texton",
    "orientation": "csueval.algorithms.orientation:Orientation",
    "lbp-wpca": "csueval.algorithms.lbp_wpca:WhitenedLBP",
}


def algorithm_names() -> list[str]:
    return list(_OURS)


def algorithm_name(spelling: str) -> str:
    return choose(spelling, algorithm_names(), "algorithm")


def algorithm_class(name: str) -> type[Algorithm]:
    return resolve_name(_OURS[algorithm_name(name)])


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
