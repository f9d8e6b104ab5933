"""Declaring an algorithm's parameters, and reading them from text."""

import math
from collections.abc import Callable, Iterable
from dataclasses import Field, dataclass, field
from typing import Any

from csueval.core.errors import UsageError, choose

_TRUTH = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}


@dataclass(frozen=True)
class Declaration:
    meaning: str = ""
    choices: tuple[str, ...] = ()
    between: tuple[float, float] = (-math.inf, math.inf)
    # The kind of file that a value other than the choices names.
    file: str = ""
    parse: Callable[[str], Any] | None = None


def parameter(
    default: Any,
    meaning: str,
    *,
    choices: Iterable[str] = (),
    between: tuple[float, float] = (-math.inf, math.inf),
    file: str = "",
    parse: Callable[[str], Any] | None = None,
) -> Any:
    """A field of an `Algorithm` that users set with ``-p KEY=VALUE``.

    Parameters
    ----------
    default : bool, int, float or str
        Its type is the parameter's.
    meaning : str
        What ``csueval algorithms`` says of it.
    choices : sequence of str
    between : (least, most)
        The words, or the numbers, that it may be.
    file : {"", "weights", "wavelets", "graphs", "network"}
        The kind of file that it may name.
    parse : function, optional
        From text to its value.

    Examples
    --------
    >>> csueval.parameter(4, "pixels between samples", between=(1, 64)).default
    4
    """
    declared = Declaration(meaning, tuple(choices), between, file, parse)
    return field(default=default, metadata={"declaration": declared})


def declaration(declared: Field[Any]) -> Declaration:
    return declared.metadata.get("declaration", Declaration())


def parse_value(declared: Field[Any], given: object) -> Any:
    """Check a value, given as text or already typed."""
    rules, text = declaration(declared), str(given).strip()
    if rules.parse:
        return rules.parse(text)
    if isinstance(declared.default, bool):
        return _TRUTH[choose(text, _TRUTH, f"{declared.name} value")]
    if isinstance(declared.default, str):
        is_file = rules.file and text.lower() not in map(str.lower, rules.choices)
        return text if is_file or not rules.choices else choose(text, rules.choices, declared.name)
    if declared.default is None and text.lower() in ("none", "auto"):
        return None
    whole = isinstance(declared.default, int)
    low, high = rules.between
    try:
        number = int(text) if whole else float(text)
    except ValueError:
        number = math.nan
    if not (low <= number <= high and math.isfinite(number)):
        limits = f" from {low:g} to {high:g}" if math.isfinite(low) else ""
        raise UsageError(
            f"{declared.name} must be a {'whole ' if whole else ''}number{limits}, not '{text}'."
        )
    return number
