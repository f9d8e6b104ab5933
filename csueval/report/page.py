"""The report, as one self-contained page."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from csueval import __version__
from csueval.core.scores import Matrix
from csueval.report import findings
from csueval.report import rates as rate_tables
from csueval.report.breakdown import breakdown_tables
from csueval.report.caveats import caveats
from csueval.report.figures import Drawn
from csueval.report.render import as_html
from csueval.report.results import Rates
from csueval.report.verification import ErrorRates
from csueval.stats.contrast import Comparison


@dataclass(frozen=True)
class HardProbe:
    """`pictures` has the name and PNG of the probe, of its nearest mate and of its best
    impostor."""

    algorithm: str
    rank: int
    pictures: Sequence[tuple[str, bytes]]


def report_page(
    rates: Rates,
    errors: ErrorRates,
    drawn: Mapping[str, Sequence[Drawn]],
    matrices: Mapping[str, Matrix],
    hardest: Sequence[HardProbe],
    command: str,
) -> str:
    fixed, permuted = rates.fixed, rates.permuted
    by_set = rate_tables.rates_by_set(fixed, permuted)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["table"] = lambda table: Markup(as_html(table))
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = environment.from_string(
        files(__package__).joinpath("page.html.jinja").read_text("utf-8")
    )
    return template.render(
        headlines=[
            _headline(name, by_set, rates.comparisons)
            for name in dict.fromkeys(name for _, name in by_set)
        ],
        summary=rate_tables.summary_table(fixed, permuted),
        intervals=rate_tables.interval_table(fixed, permuted),
        comparisons=findings.comparison_table(rates.comparisons) if rates.comparisons else None,
        probabilities=rate_tables.probability_table(permuted)
        if permuted and len(matrices) > 1
        else None,
        errors=[
            replace(table, notes=[n for n in table.notes if "training" not in n])
            for table in errors.tables()
        ],
        breakdowns=breakdown_tables(rates.breakdown, fixed.rank)
        if rates.breakdown and fixed
        else [],
        sizes=rate_tables.size_table(rates.by_size) if rates.by_size else None,
        caveats=caveats(fixed, permuted),
        overlap=any(
            result.in_training for part in (fixed, permuted) if part for result in part.results
        ),
        tied=any(result.ties for part in (fixed, permuted) if part for result in part.results),
        permuted=permuted,
        drawn=drawn,
        matrices=matrices,
        hardest=hardest,
        version=__version__,
        command=command,
    )


def _headline(
    probe_set: str, rates: Mapping[tuple[str, str], float], comparisons: Sequence[Comparison]
) -> tuple[str, list[str]]:
    """Who leads on a probe set, and how that lead stands against each of the others."""
    here = {algorithm: rate for (algorithm, name), rate in rates.items() if name == probe_set}
    leader = max(here, key=here.__getitem__)
    level = [name for name, rate in here.items() if rate == here[leader]]
    pairs = [pair for pair in comparisons if pair.probe_set == probe_set]
    if len(pairs) > len(here):  # With many pairs, only the leader's come first.
        pairs = [pair for pair in pairs if leader in (pair.a, pair.b)]
    verb = (
        "has a rate of"
        if len(here) == 1
        else "has the highest rate,"
        if len(level) == 1
        else "share the highest rate,"
    )
    sentences = [findings.sentence(pair).removeprefix(f"{probe_set}: ") for pair in pairs]
    return probe_set, [f"{' and '.join(level)} {verb} {here[leader]:.1%}.", *sentences]
