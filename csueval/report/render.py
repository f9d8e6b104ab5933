"""Tables as text for terminals, spreadsheets, Markdown and LaTeX. Users' labels stay text."""

import csv
import html
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from csueval.core.errors import choose
from csueval.core.spreadsheet import for_spreadsheet
from csueval.report.table import PROBE_SET, Cell, Column, Table


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _lettered(cell: Cell) -> str:
    return f"({cell.letter}) {cell.text}" if cell.letter else cell.text


def _paragraphs(table: Table) -> list[str]:
    return [*table.findings, *filter(None, [table.legend]), *table.notes]


def as_terminal(table: Table) -> str:
    import textwrap

    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in table.columns:
        grid.add_column(
            Text(_one_line(column.heading)), justify="left" if column.words else "right"
        )
    for row in table.rows:
        grid.add_row(*(Text(_one_line(cell.text)) for cell in row))
    text = io.StringIO()
    # However narrow the window, a number is never cut short.
    Console(file=text, width=100_000, color_system=None, force_jupyter=False).print(grid)

    def wrapped(paragraph: str, indent: str = "") -> list[str]:
        return textwrap.wrap(
            _one_line(paragraph),
            96,
            subsequent_indent=indent,
            break_long_words=False,
            break_on_hyphens=False,
        )

    lines = [*wrapped(table.title), "", *(line.rstrip() for line in text.getvalue().splitlines())]
    for paragraphs in filter(None, (table.findings, table.notes)):
        lines += ["", *(line for paragraph in paragraphs for line in wrapped(paragraph, "  "))]
    return "\n".join(lines) + "\n"


def as_tsv(table: Table) -> str:
    """Headings and exact values alone."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    headings = [field for column in table.columns for field in column.fields or [column.heading]]
    writer.writerow(for_spreadsheet(_one_line(heading)) for heading in headings)
    for row in table.rows:
        values = (value for cell in row for value in cell.values)
        writer.writerow(for_spreadsheet(_one_line(v)) if isinstance(v, str) else v for v in values)
    return text.getvalue()


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|$~#]|^[-+=]|(?<=^\d)[.)](?= )", r"\\\g<0>", _one_line(text))


def as_markdown(table: Table) -> str:
    def shown(cell: Cell) -> str:
        text = _markdown_text(_lettered(cell)) if isinstance(cell.values[0], str) else cell.text
        text = f"**{text}**" if cell.bold else text
        return text + (f"<sup>{cell.superscript}</sup>" if cell.superscript else "")

    rows = [
        [_markdown_text(column.heading) for column in table.columns],
        [":--" if column.words else "--:" for column in table.columns],
        *([shown(cell) for cell in row] for row in table.rows),
    ]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return (
        "\n\n".join([_markdown_text(table.title), grid, *map(_markdown_text, _paragraphs(table))])
        + "\n"
    )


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
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(_LATEX))


def _without_constant_words(table: Table) -> Table:
    """A page is narrow, so the name of the only probe set moves to the title."""
    if table.columns[0] != PROBE_SET or len({row[0].text for row in table.rows}) != 1:
        return table
    title, rows = f"{table.title} ({table.rows[0][0].text})", [row[1:] for row in table.rows]
    return replace(table, title=title, columns=table.columns[1:], rows=rows)


def as_latex(table: Table) -> str:
    """A booktabs table, with its notes in the caption."""

    def shown(cell: Cell) -> str:
        text = _latex_text(_lettered(cell))
        if not isinstance(cell.values[0], str):
            text = re.sub(r"(?<!e)-(?=\d)", "$-$", text)
        text = rf"\textbf{{{text}}}" if cell.bold else text
        return text + (rf"\textsuperscript{{{cell.superscript}}}" if cell.superscript else "")

    table = _without_constant_words(table)
    # A few conclusions fit a caption; many are in the marks and the p-values.
    findings = table.findings if len(table.findings) <= 3 else ()
    caption = _latex_text(
        " ".join(
            [table.title.rstrip(".") + ".", *findings, *filter(None, [table.legend]), *table.notes]
        )
    )
    alignment = "".join("l" if column.words else "r" for column in table.columns)
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize",
        r"\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{6pt}",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(_latex_text(column.heading) for column in table.columns) + r" \\",
        r"\midrule",
        *(" & ".join(map(shown, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_html(table: Table) -> str:
    def element(tag: str, column: Column, content: str) -> str:
        return f'<{tag} style="text-align:{"left" if column.words else "right"}">{content}</{tag}>'

    def shown(cell: Cell) -> str:
        text = f"<b>{_html_text(cell.text)}</b>" if cell.bold else _html_text(_lettered(cell))
        return text + (f"<sup>{cell.superscript}</sup>" if cell.superscript else "")

    headings = "".join(element("th", c, _html_text(c.heading)) for c in table.columns)
    rows = [
        "".join(element("td", c, shown(cell)) for c, cell in zip(table.columns, row))
        for row in table.rows
    ]
    return (
        f'<p class="title"><b>{_html_text(table.title)}</b></p><div class="wide"><table>'
        f"<thead><tr>{headings}</tr></thead><tbody>"
        + "".join(f"<tr>{row}</tr>" for row in rows)
        + "</tbody></table></div>"
        + "".join(f'<p class="note">{_html_text(note)}</p>' for note in _paragraphs(table))
    )


def _html_text(text: str) -> str:
    # In a span of its own, a dollar sign cannot start a notebook's mathematics.
    return html.escape(text).replace("$", "<span>$</span>")


RENDERERS: dict[str, Callable[[Table], str]] = {
    "table": as_terminal,
    "tsv": as_tsv,
    "markdown": as_markdown,
    "latex": as_latex,
    "html": as_html,
}


def render(tables: Sequence[Table], style: str = "table") -> str:
    """The tables, with an empty line between them."""
    return "\n".join(map(RENDERERS[choose(style, RENDERERS, "format")], tables))
