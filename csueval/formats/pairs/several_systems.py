"""A table with a column of scores for each of several systems, as BFW's is."""

import logging
import re

from csueval.core import limits
from csueval.core.errors import some
from csueval.formats.pairs.covariates import of_each_side
from csueval.formats.pairs.headings import ROLES, SASV_LABEL
from csueval.formats.text.roles import heading_key
from csueval.formats.text.tables import TextTable, is_fraction, is_word

log = logging.getLogger(__name__)
_PROPERTY = re.compile(r"(^|_)(quality|age|yaw|pitch|roll|pose|weight|confidence)(_|\d|$)")


def system_columns(table: TextTable, columns: str | None = None) -> dict[str, int]:
    """If the header, or `columns`, names the pairs and no score: the numbers that are left."""
    if "score" in (renamed := ROLES.renamed(columns) if columns else {}):
        return {}
    layout = table.of_numbers()
    first = layout.sample[0].cells
    roles, keys = ROLES.positions(first, renamed), list(map(heading_key, first))
    if (
        "score" in roles
        or not (roles.keys() >= {"probe", "gallery"} or SASV_LABEL in keys)
        or not all(map(is_word, filter(None, first)))
    ):
        return {}
    sided = {position for key in keys for position in of_each_side(key, keys)}
    taken = {*roles.values(), *sided}
    rows = layout.under_first_row()
    numeric = [i for i, key in enumerate(keys) if key and i not in taken and rows.is_numeric(i)]
    # Whole numbers may count the pairs.
    scores = [
        i for i in numeric if any(map(is_fraction, rows.cells(i))) and not _PROPERTY.search(keys[i])
    ]
    if scores and (others := [first[i] for i in numeric if i not in scores]):
        log.warning(
            "Passing over the columns %s of %s. Head one score, if it is a system's.",
            some(others, shown=9),
            table.path,
        )
    limits.require_few_systems(len(scores))
    return {first[i]: i for i in scores}
