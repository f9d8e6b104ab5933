"""The one error type that users see."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NamedTuple

# Characters for private use fence an option off from the words round it.
_FENCED = re.compile("\ue000(\\w+)\ue001(.*?)\ue001(\\w*)\ue002")
_FUNCTIONS = {"convert": "load", "preprocess": "preprocess_images", "eyes": "find_eyes"}


class Option(NamedTuple):
    """An option that cures an error, to be put into its message. It is `tool`'s, if that is given.

    The reader then sees a keyword in Python, and a flag in the shell.
    """

    name: str
    value: object = ""
    tool: str = ""

    def __str__(self) -> str:
        return f"\ue000{self.name}\ue001{self.value}\ue001{self.tool}\ue002"

    def as_keyword(self) -> str:
        value = self.value if self.value in ("True", "False") else repr(self.value)
        if self.name == "parameters" and self.value:
            value = repr(dict([str(self.value).split("=", 1)]))
        keyword = f"{self.name}={value if self.value else '...'}"
        function = _FUNCTIONS.get(self.tool, self.tool)
        return f"csueval.{function}({keyword})" if function else keyword


class InputError(Exception):
    """Bad data. The message names the file, the line or image, and the cure."""

    @property
    def options(self) -> list[Option]:
        """Those that the cure names."""
        return [Option(*found) for found in _FENCED.findall(self.args[0])]

    def spelled(self, spell: Callable[[Option], str]) -> str:
        return _FENCED.sub(lambda found: spell(Option(*found.groups())), self.args[0])

    def __str__(self) -> str:
        return self.spelled(Option.as_keyword)


class UsageError(InputError):
    """A request that would be wrong whatever the data."""


@contextmanager
def options_spelled(spell: Callable[[Option], str]) -> Iterator[None]:
    """For a place whose options are neither keywords nor flags."""
    try:
        yield
    except InputError as error:
        raise type(error)(error.spelled(spell)) from None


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
