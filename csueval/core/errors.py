"""The one error type that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad data. The message names the file, the line or image, and the cure."""


class UsageError(InputError):
    """A request that would be wrong whatever the data."""


def some(cases: Iterable[object], total: int | None = None, shown: int = 3) -> str:
    """Name the first cases and count the rest: ``a, b, c and 9 more``."""
    listed = list(cases)
    rest = (len(listed) if total is None else total) - len(listed[:shown])
    return ", ".join(map(str, listed[:shown])) + (f" and {rest:,} more" if rest > 0 else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def choose(word: str, choices: Iterable[str], what: str) -> str:
    """The choice that `word` spells, in any letter case."""
    spelled = {choice.lower(): choice for choice in choices}
    if word.lower() in spelled:
        return spelled[word.lower()]
    near = get_close_matches(word.lower(), spelled, n=1)
    hint = f" Did you mean {spelled[near[0]]}?" if near else ""
    raise UsageError(f"unknown {what} '{word}'.{hint} Choose from: {', '.join(spelled.values())}.")
