"""Fitting a table to a width. However narrow that is, a number is never cut short."""

from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from csueval.core.spreadsheet import one_line
from csueval.report.table import ABSENT, COUNT, Cell, Table

_GAP = 2


class Panel(NamedTuple):
    """Some of a table's columns. If it is `stacked`, each interval stands below its value."""

    table: Table
    stacked: bool


def panels(table: Table, width: int) -> list[Panel]:
    """The whole table if it fits. Else as few parts as fit, which each repeat the labels."""
    if sum(_widths(table, False)) <= width + _GAP:
        return [Panel(table, False)]
    widths, blocks = _widths(table, True), list[list[int]]()
    for column in range(table.labels, len(widths)):
        blocks += [] if blocks and table.headings[column] == COUNT else [[]]
        blocks[-1].append(column)
    room = width + _GAP - sum(widths[: table.labels])
    if room < (widest := max(sum(widths[i] for i in block) for block in blocks)):
        return [Panel(table, True)]  # No part would fit.
    # Of the ways to have that few parts, the most even.
    parts = min((_parts(blocks, widths, each) for each in range(widest, room + 1)), key=len)
    return [Panel(_only(table, part) if parts[1:] else table, True) for part in parts]


def _parts(blocks: list[list[int]], widths: list[int], room: int) -> list[list[int]]:
    parts = [list[int]()]
    for block in blocks:
        if sum(widths[i] for i in parts[-1] + block) > room:
            parts.append([])
        parts[-1] += block
    return parts


def _only(table: Table, numbers: list[int]) -> Table:
    """With the labels, but without the rows that have none of these numbers."""
    columns = [*range(table.labels), *numbers]
    rows = [
        [row[i] for i in columns] for row in table.rows if {row[i] for i in numbers} != {ABSENT}
    ]
    return replace(table, headings=[table.headings[i] for i in columns], rows=rows)


def _widths(table: Table, stacked: bool) -> list[int]:
    return [_length(lines[0]) + _GAP for lines in _columns(Panel(table, stacked))]


def text_lines(panel: Panel) -> list[str]:
    rows = [(" " * _GAP).join(row).rstrip() for row in zip(*_columns(panel))]
    height = max(map(len, panel.table.heading_lines()))
    rule, each = "─" * max(map(_length, rows)), 1 + panel.stacked
    for position, row in reversed([*enumerate(panel.table.cells())]):
        if row[0].apart:
            rows.insert(height + each * position, rule.replace("─", "┄"))
    return [*rows[:height], rule, *filter(None, rows[height:])]


def _columns(panel: Panel) -> list[list[str]]:
    """The lines of each, equally long."""
    table, columns = panel.table, []
    headings = table.heading_lines()
    height = max(map(len, headings))
    for i, (heading, *cells) in enumerate(zip(headings, *table.cells())):
        bounded = any(cell.interval for cell in cells)
        lines = [one_line(c.named) for c in cells] if i < table.labels else _values(cells)
        intervals = [cell.interval for cell in cells]
        if panel.stacked:
            lines = [line for pair in zip_longest(lines, intervals) for line in pair]
        elif bounded:
            lines = [f"{line} {interval}" for line, interval in zip(lines, intervals)]
        lines = [*[""] * (height - len(heading)), *map(one_line, heading), *lines]
        columns.append(_padded(lines, left=i < table.labels or bounded))
    return columns


def _values(cells: list[Cell]) -> list[str]:
    """Numbers are set to the right, and their marks to the left."""
    texts = _padded([one_line(cell.text) for cell in cells], left=False)
    marks = _padded([f" {cell.marks}".rstrip() for cell in cells], left=True)
    return [text + mark for text, mark in zip(texts, marks)]


def _padded(lines: list[str], left: bool) -> list[str]:
    lengths = list(map(_length, lines))
    width = max(lengths, default=0)
    fills = (" " * (width - length) for length in lengths)
    return [line + fill if left else fill + line for line, fill in zip(lines, fills)]


def _length(text: str) -> int:
    """In the columns of a terminal."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
