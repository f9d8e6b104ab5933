"""The report, as one self-contained page: the answer first, and all else folded away."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from csueval.core.metric_table import METRICS
from csueval.core.results import Results, distinct
from csueval.report import caveats, groups, rates, verification
from csueval.report.benchmark_measures import benchmark_tables, closed_set_tables
from csueval.report.comparisons import Marks, comparison_tables, planning_tables
from csueval.report.figure_set import best_first
from csueval.report.figures import DrawnFigure
from csueval.report.findings import case_noun, findings
from csueval.report.fixed_thresholds import deployed_table, fixed_points, fixed_tables
from csueval.report.joined import joined_sheet
from csueval.report.measures import terms
from csueval.report.methods import methods
from csueval.report.render import html_table
from csueval.report.suspects import suspect_notes, suspect_tables
from csueval.report.table import Table, level

_FIRST_GROUP_FINDINGS = 2


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    findings: Sequence[str] = ()
    figures: Sequence[DrawnFigure] = ()
    tables: Sequence[Table] = ()


def report_page(
    ranked: Results,
    verified: Results,
    drawn: Mapping[str, Sequence[DrawnFigure]],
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
    main = ranked if ranked.rows else verified
    of_groups = [*groups.group_findings(ranked), *groups.group_findings(verified)]
    first = _first_group_sentences(of_groups, best_first(main)[0])
    others = [each.text for each in of_groups if each.text not in first]
    summary = rates.main_tables(ranked)[0] if ranked.rows else _headline_table(verified)
    sections, warnings = _sections(ranked, verified, drawn, others, summary), _warnings(main)
    return environment.from_string(source).render(
        results=ranked,
        level=level(main),
        people_known=main.figure("people_known") != 0,
        findings=[*findings(main), *first],
        warnings=warnings,
        terms="" if ranked.rows else terms(verified),
        summary=summary,
        forest=(drawn["differences"] or drawn["rates"])[0],
        compared=bool(drawn["differences"]),
        sections=[each for each in sections if each.figures or each.tables or each.findings],
        pictures=pictures,
        methods=methods(ranked, verified),
        notes=[note for note in _notes(ranked, verified) if note not in warnings],
        command=command,
    )


def _first_group_sentences(sentences: list[groups.GroupSentence], leader: str) -> list[str]:
    """Part of the answer: how the best system treats the groups, and where the others fail one."""
    own = [each for each in sentences if each.algorithm == leader]
    own.sort(key=lambda each: not each.has_finding)
    others = [each for each in sentences if each.algorithm != leader and each.has_finding]
    return [each.text for each in own[:_FIRST_GROUP_FINDINGS] + others[:1]]


def _headline_table(verified: Results) -> Table:
    """A benchmark's own measures, if it has any, and else the EER with each operating point."""
    if fixed_points(verified):
        table = deployed_table(verified)
    elif any(row.metric.headline or row.measure == "fnir" for row in verified.select(*METRICS)):
        table = joined_sheet({"": verified}, corrected=False).tables[0]
    else:
        table = verification.overview_tables(verified)[0]
    return replace(table, notes=Marks(verified).legend)


def _warnings(main: Results) -> list[str]:
    """What a reader of the first screen must not miss."""
    warnings = [*caveats.failure_notes(main), *caveats.seed_notes(main)]
    if main.figure("people_known") == 0:
        warnings.append("The people are not known, so the intervals may be too narrow.")
    if any(row.seen for row in main.select("in_training")):
        warnings.append(
            f"Some {case_noun(main)}s were seen in training, by picture or by person, which "
            "flatters those systems' figures. Findings come only from the others; see Methods."
        )
    return warnings


def _notes(ranked: Results, verified: Results) -> list[str]:
    main = ranked if ranked.rows else verified
    notes = [*caveats.inputs(main), *caveats.caveats(main)]
    if verified.rows:
        notes += [*verification.verification_notes(verified), *caveats.failure_notes(verified)]
    trained = distinct(main.select("in_training"), "algorithm")
    everyone = distinct(main.select(*METRICS), "algorithm")
    if unknown := [name for name in everyone if name not in trained]:
        notes.append(
            "No training images are recorded for "
            f"{', '.join(unknown) if trained else 'any system'}."
        )
    return list(dict.fromkeys(notes))


def _sections(
    ranked: Results,
    verified: Results,
    drawn: Mapping[str, Sequence[DrawnFigure]],
    of_groups: list[str],
    summary: Table,
) -> Iterator[Section]:
    main = ranked if ranked.rows else verified
    bands = (
        f"Bands are {level(main)} intervals; of many systems, only the best and the worst have one."
    )
    # With one set, the first table has the hits and the intervals.
    noted = any(row.count for row in ranked.select("ties", "in_training"))
    counts = (
        [rates.count_table(ranked)] if noted or distinct(ranked.select("rate"), "set")[1:] else []
    )
    tables = [*counts, *planning_tables(main), *comparison_tables(main)]
    yield Section("Every comparison", figures=drawn["differences"][1:], tables=tables)
    yield Section("Match curves", bands, figures=drawn["match-curves"])
    yield Section(
        "The size of the gallery",
        figures=drawn["gallery-size"],
        tables=rates.size_tables(ranked) if ranked.rows else (),
    )
    yield Section(
        "The permutation test",
        "How the rates vary with the choice of probe and gallery images of these same people.",
        figures=drawn["permutation"],
        tables=[*rates.main_tables(ranked)[1:], *rates.probability_tables(ranked)]
        if ranked.rows
        else (),
    )
    yield Section("The rank of each probe", tables=rates.probe_tables(ranked))
    if verified.rows:
        tables = [
            *fixed_tables(verified),
            *benchmark_tables(verified),
            *verification.point_tables(verified),
            *closed_set_tables(verified),
        ]
        tables = [table for table in tables if table.name != summary.name]
        yield Section(
            "Error rates at each threshold",
            f"Lower is better. Markers are the operating points. {bands}",
            findings(verified) if ranked.rows else (),
            drawn["det"],
            [*tables, *(comparison_tables(verified) if ranked.rows else ())],
        )
    tables = [*groups.summary_tables(ranked), *groups.summary_tables(verified)]
    tables += rates.breakdown_tables(ranked) if ranked.rows else []
    tables += groups.group_tables(verified) if verified.rows else []
    tables += [*groups.ratio_tables(ranked), *groups.ratio_tables(verified)]
    yield Section(
        "Groups",
        "The figures show the best few systems. In a map of the FMR, a blank cell has no pairs.",
        of_groups,
        [*drawn["breakdown"], *drawn["groups"], *drawn["fmr-between"]],
        tables,
    )
    yield Section(
        "Suspect labels",
        "An error that every system makes is often one in the data.",
        suspect_notes(verified),
        tables=suspect_tables(verified),
    )
