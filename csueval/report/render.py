"""Sheets as text for terminals, Markdown, LaTeX and HTML. Users' labels stay text."""

import html
import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import replace

from csueval.core.spreadsheet import one_line
from csueval.report.layout import Panel, panels, text_lines
from csueval.report.table import Cell, Sheet, Table

# In characters: a terminal, the text of an article in small type, and half of a page.
_TERMINAL, _ARTICLE, _HALF_PAGE = 100, 88, 76
# The rows on a page of an article, and the letters of a caption that are as high as one.
_PAGE_LINES, _CAPTION_LETTERS = 52, 54


def _shown(cell: Cell, escape: Callable[[str], str], bold: str, raised: str) -> str:
    """All but the interval. `bold` and `raised` are templates."""
    text = escape(cell.named)
    return (bold % text if cell.bold else text) + (
        raised % escape(cell.marks) if cell.marks else ""
    )


def _paragraphs(sheet: Sheet) -> list[str]:
    return list(filter(None, [*sheet.conclusion, *sheet.caveats, *sheet.inputs]))


def as_terminal(sheet: Sheet) -> str:
    def wrapped(*paragraphs: str) -> list[str]:
        wrapper = textwrap.TextWrapper(_TERMINAL, break_long_words=False, break_on_hyphens=False)
        return [line for text in paragraphs for line in wrapper.wrap(one_line(text))]

    def grid(table: Table) -> str:
        return "\n\n".join("\n".join(text_lines(each)) for each in panels(table, _TERMINAL))

    parts = [wrapped(sheet.tested)]
    parts += [
        [*wrapped(table.title), grid(table), *wrapped(*table.notes)] for table in sheet.tables
    ]
    parts += [*map(wrapped, sheet.conclusion), wrapped(*sheet.caveats, *sheet.inputs)]
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|$~#]|^[-+=]|(?<=^\d)[.)](?= )", r"\\\g<0>", one_line(text))


def as_markdown(sheet: Sheet) -> str:
    def shown(cell: Cell, escape: Callable[[str], str]) -> str:
        return f"{_shown(cell, escape, '**%s**', '<sup>%s</sup>')} {cell.interval}".rstrip()

    paragraphs = [_markdown_text(sheet.tested)] if sheet.tested else []
    for table in sheet.tables:
        escapes = [_markdown_text if i < table.labels else str for i in range(len(table.headings))]
        rows: list[Iterable[str]] = [
            (_markdown_text(" ".join(lines)) for lines in table.heading_lines()),
            (":--" if i < table.labels else "--:" for i in range(len(escapes))),
            *(map(shown, row, escapes) for row in table.cells()),
        ]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        paragraphs += [_markdown_text(table.title), grid, *map(_markdown_text, table.notes)]
    return "\n\n".join([*paragraphs, *map(_markdown_text, _paragraphs(sheet))]) + "\n"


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
        "−": "$-$",
        "±": r"$\pm$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "×": r"$\times$",
        "∞": r"$\infty$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "“": "``",
        "”": "''",
        "–": r"\textendash{}",
        # After a row's end, these would be taken for its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_LATEX))


def _latex_number(text: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", _latex_text(text))


def as_latex(sheet: Sheet) -> str:
    """Tables for booktabs. The first one's caption has the conclusion and the caveats."""
    first, *others = (table for table in sheet.tables if not table.aside)
    notes = [sheet.tested, *first.notes, *sheet.conclusion[:1], *sheet.caveats]
    return "\n".join(map(_latex_table, [replace(first, notes=notes), *others]))


def _latex_table(table: Table) -> str:
    bold = (
        "The best is in bold."
        if any(c.bold for row in table.cells() for c in row[table.labels :])
        else ""
    )
    caption = " ".join(filter(None, [table.title + ".", bold, *table.notes]))
    first, *others = _pages(panels(table, _ARTICLE), len(caption) // _CAPTION_LETTERS)
    top = [rf"\caption{{{_latex_text(caption)}}}", rf"\label{{tab:{table.name}}}"]
    again = [r"\addtocounter{table}{-1}", rf"\caption{{{_latex_text(table.title)}, continued.}}"]
    return "\\clearpage\n".join([_float(top, first), *(_float(again, page) for page in others)])


def _pages(parts: list[Panel], caption_lines: int) -> list[list[Panel]]:
    """LaTeX would let the rows of a long table run off the page."""
    pages, used = [list[Panel]()], caption_lines
    for table, stacked in parts:
        head = max(map(len, table.heading_lines())) + 2
        rows: list[list[Cell]] = []
        for row in table.cells():
            lines = 1 + (stacked and any(cell.interval for cell in row))
            if (rows or pages[-1]) and used + head + lines > _PAGE_LINES:
                pages[-1] += [Panel(replace(table, rows=rows), stacked)] if rows else []
                pages.append([])
                rows, used = [], 0
            rows.append(row)
            used += lines
        pages[-1].append(Panel(replace(table, rows=rows), stacked))
        used += head
    return pages


def _float(caption: list[str], parts: list[Panel]) -> str:
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize",
        r"\setlength{\tabcolsep}{3pt}\setlength{\belowcaptionskip}{6pt}",
        *caption,
        "\n\\par\\medskip\n".join(map(_tabular, parts)),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _tabular(panel: Panel) -> str:
    table, rows = panel.table, panel.table.cells()
    bounded = [any(cell.interval for cell in column) for column in zip(*rows)]
    sides = ["l" if i < table.labels or wide else "r" for i, wide in enumerate(bounded)]

    def heading(lines: tuple[str, ...], side: str) -> str:
        text = r"\\".join(map(_latex_text, lines))
        return rf"\shortstack[{side}]{{{text}}}" if lines[1:] else text

    def interval(cell: Cell) -> str:
        return rf"{{\scriptsize {_latex_text(cell.interval)}}}" if cell.interval else ""

    def shown(column: int, cell: Cell) -> str:
        escape = _latex_text if column < table.labels else _latex_number
        text = _shown(cell, escape, r"\textbf{%s}", r"\textsuperscript{%s}")
        return text if panel.stacked else f"{text} {interval(cell)}".rstrip()

    lines = []
    for row in rows:
        lines += [r"\midrule"] * row[0].apart
        lines.append(" & ".join(shown(*cell) for cell in enumerate(row)) + r" \\")
        if panel.stacked and any(cell.interval for cell in row):
            lines[-1] += "[-2pt]"
            lines.append(" & ".join(map(interval, row)) + r" \\[2pt]")
    head = " & ".join(map(heading, table.heading_lines(), sides)) + r" \\"
    begin, end = rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\end{tabular}"
    return "\n".join([begin, r"\toprule", head, r"\midrule", *lines, r"\bottomrule", end])


def html_text(text: str) -> str:
    whole = re.sub(r"[\d.]+e-\d+", r"<nobr>\g<0></nobr>", html.escape(text))
    # In a span of its own, a dollar sign cannot start a notebook's mathematics.
    return whole.replace("$", "<span>$</span>")


def html_table(table: Table) -> str:
    rows, stacked = table.cells(), panels(table, _HALF_PAGE)[0].stacked
    bounded = [any(cell.interval for cell in column) for column in zip(*rows)]
    sides = ["left" if i < table.labels or wide else "right" for i, wide in enumerate(bounded)]

    def row(tag: str, contents: Iterable[str], apart: bool = False) -> str:
        rule = ";border-top:1px solid" * apart
        cells = (
            f'<{tag} style="text-align:{s}{rule}">{text}</{tag}>'
            for s, text in zip(sides, contents)
        )
        return f"<tr>{''.join(cells)}</tr>"

    def shown(cell: Cell) -> str:
        text = _shown(cell, html_text, "<b>%s</b>", "<sup>%s</sup>")
        between = " <br>" if stacked else " "
        return f"{text}{between}<small>{cell.interval}</small>" if cell.interval else text

    head = row("th", (" <br>".join(map(html_text, lines)) for lines in table.heading_lines()))
    body = "".join(row("td", map(shown, cells), cells[0].apart) for cells in rows)
    return (
        f'<p class="title"><b>{html_text(table.title)}</b></p><div class="wide"><table>'
        f"<thead>{head}</thead><tbody>{body}</tbody></table></div>"
        + "".join(f'<p class="note">{html_text(note)}</p>' for note in table.notes)
    )


def as_html(sheet: Sheet) -> str:
    before, after = (
        "".join(f"<p>{html_text(text)}</p>" for text in texts if text)
        for texts in ([sheet.tested], _paragraphs(sheet))
    )
    return before + "".join(map(html_table, sheet.tables)) + after


RENDERERS = {"table": as_terminal, "markdown": as_markdown, "latex": as_latex, "html": as_html}
