"""The report, as one self-contained page."""

import base64
from collections.abc import Mapping, Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from csueval import __version__
from csueval.core.results import Results
from csueval.report import caveats, rates
from csueval.report.comparisons import comparison_tables
from csueval.report.figures import Drawn
from csueval.report.findings import findings
from csueval.report.render import html_table
from csueval.report.table import Sheet, level
from csueval.report.verification import verification_sheet


def report_page(
    ranked: Results,
    verified: Results,
    drawn: Mapping[str, Sequence[Drawn]],
    pictures: Mapping[str, bytes],
    command: str,
) -> str:
    """`pictures` has the PNG of each image that the hardest probes involve, if they are shown."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["table"] = lambda table: Markup(html_table(table))
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    source = files(__package__).joinpath("page.html.jinja").read_text("utf-8")
    errors = verification_sheet(verified, "details") if verified.rows else Sheet([])
    first, told = (
        (ranked, caveats.training_notes(verified)) if ranked.rows else (verified, errors.caveats)
    )
    return environment.from_string(source).render(
        results=first,
        notes=ranked.notes,
        ranked=bool(ranked.rows),
        of_pairs=bool(verified.select("pairs")),
        level=level(first),
        findings=findings(first),
        **(_rank_tables(ranked) if ranked.rows else {}),
        errors=errors,
        error_notes=[note for note in errors.caveats if note not in told],
        caveats=[*caveats.inputs(first), *(caveats.caveats(ranked) if ranked.rows else told)],
        drawn=drawn,
        pictures=pictures,
        version=__version__,
        command=command,
    )


def _rank_tables(ranked: Results) -> dict[str, object]:
    return {
        "summary": rates.paper_table(ranked),
        "counts": rates.count_table(ranked),
        "differences": comparison_tables(ranked),
        "probabilities": rates.probability_tables(ranked),
        "sizes": rates.size_tables(ranked),
        "breakdowns": rates.breakdown_tables(ranked),
    }
