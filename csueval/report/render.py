"""Sheets as text for terminals, Markdown, LaTeX and HTML. Users' labels stay text."""

import html
import re
import textwrap
from collections.abc import Callable
from dataclasses import replace

from csueval.core.spreadsheet import one_line
from csueval.report.table import Cell, Sheet, Table

_WIDTH = 100


def _shown(cell: Cell, escape: Callable[[str], str], bold: str, raised: str) -> str:
    """`bold` and `raised` are templates."""
    text = escape(f"({cell.key}) {cell.text}" if cell.key else cell.text)
    return (bold % text if cell.bold else text) + (raised % cell.marks if cell.marks else "")


def _headings(table: Table) -> list[str]:
    return [
        heading if isinstance(heading, str) else " ".join(heading).strip()
        for heading in table.headings
    ]


def as_terminal(sheet: Sheet) -> str:
    def wrapped(*paragraphs: str) -> list[str]:
        wrapper = textwrap.TextWrapper(
            _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
        return [line for text in paragraphs for line in wrapper.wrap(one_line(text))]

    parts = [
        [*wrapped(table.title), *_grid(table), *wrapped(*table.notes)] for table in sheet.tables
    ]
    parts += [wrapped(*sheet.findings), wrapped(*sheet.inputs, *sheet.caveats)]
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


def _grid(table: Table) -> list[str]:
    """However narrow the window, a number is never cut short."""
    from rich.cells import cell_len

    height = max(1 if isinstance(heading, str) else 2 for heading in table.headings)
    columns = []
    for i, (heading, *cells) in enumerate(zip(table.headings, *table.cells())):
        lines = ["", heading][-height:] if isinstance(heading, str) else heading
        texts = list(map(one_line, [*lines, *(cell.text for cell in cells)]))
        marks = [""] * height + [f" ({c.key})" if c.key else f" {c.marks}".rstrip() for c in cells]
        if i < table.labels:
            texts, marks = [""] * len(texts), [text + mark for text, mark in zip(texts, marks)]
        # Figures are set to the right, and words and marks to the left.
        left, right = (max(map(cell_len, side)) for side in (texts, marks))
        columns.append(
            [
                " " * (left - cell_len(text)) + text + mark + " " * (right - cell_len(mark))
                for text, mark in zip(texts, marks)
            ]
        )
    rows = ["  ".join(row).rstrip() for row in zip(*columns)]
    return [*rows[:height], "─" * max(map(cell_len, rows)), *rows[height:]]


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|$~#]|^[-+=]|(?<=^\d)[.)](?= )", r"\\\g<0>", one_line(text))


def as_markdown(sheet: Sheet) -> str:
    paragraphs = []
    for table in sheet.tables:
        escapes = [_markdown_text if i < table.labels else str for i in range(len(table.headings))]
        rows = [
            map(_markdown_text, _headings(table)),
            (":--" if i < table.labels else "--:" for i in range(len(escapes))),
            *(
                [_shown(*c, "**%s**", "<sup>%s</sup>") for c in zip(r, escapes)]
                for r in table.cells()
            ),
        ]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        paragraphs += [_markdown_text(table.title), grid, *map(_markdown_text, table.notes)]
    paragraphs += map(_markdown_text, [*sheet.findings, *sheet.inputs, *sheet.caveats])
    return "\n\n".join(paragraphs) + "\n"


_LATEX = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # After a row's end, these would be taken for its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_LATEX))


def _latex_figure(text: str) -> str:
    return re.sub(r"(?<!e)-(?=\d)", "$-$", _latex_text(text))


def as_latex(sheet: Sheet) -> str:
    """Tables for booktabs. The first one's caption has the caveats, and an only finding."""
    first, *others = (table for table in sheet.tables if not table.aside)
    finding = sheet.findings if len(sheet.findings) == 1 else ()
    first = replace(first, notes=[*finding, *first.notes, *sheet.caveats])
    return "\n".join(map(_latex_table, [first, *others]))


def _latex_table(table: Table) -> str:
    def heading(lines: str | tuple[str, str]) -> str:
        if isinstance(lines, str):
            return _latex_text(lines)
        return rf"\shortstack[r]{{{_latex_text(lines[0])}\\{_latex_text(lines[1])}}}"

    def shown(column: int, cell: Cell) -> str:
        escape = _latex_text if column < table.labels else _latex_figure
        # Marks hang to the right, so that the figures stay in line.
        return _shown(cell, escape, r"\textbf{%s}", r"\rlap{\textsuperscript{%s}}")

    rows = table.cells()
    widths = [max((len(cell.marks) for cell in column), default=0) for column in zip(*rows)]
    room = [rf"@{{\hspace{{{0.7 + 0.33 * width:.1f}em}}}}" if width else "" for width in widths]
    columns = "".join(("l" if i < table.labels else "r") + gap for i, gap in enumerate(room))
    bold = ["The best is in bold."] if any(cell.bold for row in rows for cell in row) else []
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize",
        r"\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{6pt}",
        rf"\caption{{{_latex_text(' '.join([table.title + '.', *bold, *table.notes]))}}}",
        rf"\label{{tab:{table.name}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        " & ".join(map(heading, table.headings)) + r" \\",
        r"\midrule",
        *(" & ".join(shown(*cell) for cell in enumerate(row)) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _html_text(text: str) -> str:
    # In a span of its own, a dollar sign cannot start a notebook's mathematics.
    return html.escape(text).replace("$", "<span>$</span>")


def html_table(table: Table) -> str:
    # Marks hang to the right, so that the figures stay in line.
    room = [max(len(cell.marks) for cell in column) for column in zip(*table.cells())]
    styles = [
        "text-align:" + ("left" if i < table.labels else "right")
        for i in range(len(table.headings))
    ]
    for i, marks in enumerate(room):
        styles[i] += f";padding-right:{0.5 + 0.5 * marks:g}em" if marks else ""

    def row(tag: str, contents: list[str]) -> str:
        cells = (f'<{tag} style="{style}">{text}</{tag}>' for style, text in zip(styles, contents))
        return f"<tr>{''.join(cells)}</tr>"

    def shown(cell: Cell) -> str:
        return _shown(
            cell,
            _html_text,
            "<b>%s</b>",
            '<sup style="display:inline-block;width:0;white-space:nowrap">%s</sup>',
        )

    head = row("th", list(map(_html_text, _headings(table))))
    body = "".join(row("td", list(map(shown, cells))) for cells in table.cells())
    return (
        f'<p class="title"><b>{_html_text(table.title)}</b></p><div class="wide"><table>'
        f"<thead>{head}</thead><tbody>{body}</tbody></table></div>"
        + "".join(f'<p class="note">{_html_text(note)}</p>' for note in table.notes)
    )


def as_html(sheet: Sheet) -> str:
    paragraphs = map(_html_text, [*sheet.findings, *sheet.inputs, *sheet.caveats])
    return "".join([*map(html_table, sheet.tables), *(f"<p>{text}</p>" for text in paragraphs)])


RENDERERS = {"table": as_terminal, "markdown": as_markdown, "latex": as_latex, "html": as_html}
