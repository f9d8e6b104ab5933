"""Published rows under the paper's table. They are set apart, and take no part in any test."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from csueval.core.errors import InputError
from csueval.core.results import Published, PublishedValue
from csueval.report.joined_columns import Measured
from csueval.report.table import ABSENT, Cell, Table

_MARK = "‡"


def with_published(table: Table, columns: Sequence[Measured], published: Published) -> Table:
    cells: dict[tuple[str, int], PublishedValue] = {}
    for each in published.values:
        position = _column_of(each, table, published.source)
        where = f"{published.source}, line {each.line}"
        metric = columns[position].rows.rows[0].metric
        of_errors = metric.lower_is_better and not columns[position].as_tar
        most = 0.5 if of_errors and metric.unit == "rate" and not each.in_percent else 1
        if metric.bounded and each.value > most:
            raise InputError(
                f"{where}: {each.value:g} is no likely fraction. If it is in percent, add % to it "
                "or to its heading."
            )
        if cells.setdefault((each.algorithm, position), each) != each:
            raise InputError(
                f"{where}: {each.algorithm} has two values for {each.heading}. Keep one."
            )

    def cell(name: str, position: int) -> str:
        """To the digits that were published. A mean that is not given is worked out."""
        column = columns[position]
        known = [cells[name, position]] if (name, position) in cells else []
        if column.parts and not known:
            alike = [i for i, each in enumerate(columns) if each.is_part_of(column)]
            known = [cells[name, i] for i in alike if (name, i) in cells]
            known = known if len(known) == len(column.parts) else []
        if not known:
            return ABSENT
        written = column.notation
        if written.kind != "scientific":
            decimals = max(each.decimals for each in known) - 2 * (written.kind == "percent")
            written = replace(written, decimals=max(decimals, 0))
        return written.text(fmean(each.value for each in known))

    rows: list[list[Cell | str]] = [
        [Cell(f"{name} {_MARK}", apart=not number), *(cell(name, i) for i in range(len(columns)))]
        for number, name in enumerate(dict.fromkeys(published.algorithms))
    ]
    note = f"{_MARK} As published: not measured here, and not tested or counted for the best."
    return replace(table, rows=[*table.rows, *rows], notes=[*table.notes, note])


def _column_of(value: PublishedValue, table: Table, source: str) -> int:
    """A heading is the start of one column's, such as ``LFW`` or ``LFW accuracy``."""
    headings, wanted = table.heading_lines()[1:], _words(value.heading)
    fitting = [
        position
        for position, (benchmark, *measure) in enumerate(headings)
        if len(wanted) >= len(_words(benchmark))
        and _words(" ".join([benchmark, *measure]))[: len(wanted)] == wanted
    ]
    if len(fitting) != 1:
        columns = "; ".join(" ".join(headings[i]) for i in fitting or range(len(headings)))
        raise InputError(
            f"{source}: the heading '{value.heading}' fits {'several' if fitting else 'none'} of "
            f"the table's columns. Give the start of one: {columns}."
        )
    return fitting[0]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
