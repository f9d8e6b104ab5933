"""TOML files whose keys are all known."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from csueval.core.errors import InputError, UsageError, choose
from csueval.formats.text.streams import read_text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text goes in quotes, and paths use /."
        ) from None


def known_keys(table: Any, keys: Iterable[str], where: str) -> dict[str, Any]:
    """`table` with its keys, in any letter case, spelled as in `keys`."""
    if not isinstance(table, dict):
        raise InputError(f"{where} must be a table of keys and values.")
    try:
        spelled = {choose(key, keys, "key"): value for key, value in table.items()}
    except UsageError as error:
        raise InputError(f"{where}: {error}") from None
    if len(spelled) < len(table):
        raise InputError(f"{where} gives a key twice, in different letter case. Keep one.")
    return spelled
