"""Which of a command's tables each ``--columns`` is for. The roles that it names show that."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from csueval.core.errors import Option, UsageError

_OF_A_SYSTEM = re.compile(r"(?i)(^|,)\s*(score|features|image|subject)\s*(=|,|$)")
_ONLY_KEYS = re.compile(r"(?i)\s*(subject|image)\s*=[^,]*(,\s*(subject|image)\s*=[^,]*)?")


class WhoseColumns(NamedTuple):
    pairs: str | None
    systems: str | None
    covariates: str | None


def whose_columns(
    columns: str | Sequence[str] | None, has_pairs: bool = False, has_covariates: bool = False
) -> WhoseColumns:
    found: dict[str, str] = {}
    for roles in [columns] if isinstance(columns, str) else columns or ():
        table = "pairs" if has_pairs and not _OF_A_SYSTEM.search(roles) else "systems"
        table = "covariates" if has_covariates and _ONLY_KEYS.fullmatch(roles) else table
        if table in found:
            raise UsageError(
                f"give {Option('columns')} once for the pairs, and once for the systems."
            )
        found[table] = roles
    return WhoseColumns(*map(found.get, WhoseColumns._fields))
