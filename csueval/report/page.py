"""The report, as one self-contained page: the answer first, and the rest folded away."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from csueval.core.errors import some
from csueval.core.headlines import in_tar
from csueval.core.metric_table import METRICS
from csueval.core.results import Results, distinct
from csueval.report import caveats, groups, identification, verification
from csueval.report.calibration import map_tables
from csueval.report.columns import Marks
from csueval.report.comparisons import comparison_tables, planning_tables
from csueval.report.conclusion import conclusion, only_algorithm
from csueval.report.failures import failure_tables
from csueval.report.group_sentences import GroupSentence, group_sentences
from csueval.report.measures import terms
from csueval.report.methods import methods, versions
from csueval.report.numbers import level, listed
from csueval.report.overall import mean_tables
from csueval.report.plots.choice import algorithms, foremost
from csueval.report.plots.drawing import Drawing
from csueval.report.plots.shapes import Lines
from csueval.report.render import html_table, html_text
from csueval.report.requirements import requirement_paragraphs, requirement_tables
from csueval.report.selection import selection_tables
from csueval.report.suspects import suspect_notes, suspect_tables
from csueval.report.table import Table
from csueval.report.tested import tested

_FIRST_GROUP_SENTENCES = 3
Drawings = Mapping[str, Sequence[Drawing]]


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    plots: Sequence[Drawing] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class Origin:
    """What a page says of itself. `data` names the protocol or the files of scores."""

    title: str | None
    data: Sequence[str]
    command: str


def report_page(
    ranked: Results,
    verified: Results,
    drawn: Drawings,
    pictures: Mapping[str, bytes],
    origin: Origin,
) -> str:
    """`pictures` has the PNG of each image that the hardest probes involve, if they are shown."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["table"] = lambda table: Markup(html_table(table))
    environment.filters["text"] = lambda text: Markup(html_text(text))
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    source = files(__package__).joinpath("page.html.jinja").read_text("utf-8")
    main = ranked if ranked.rows else verified
    of_groups = group_sentences(ranked) + group_sentences(verified)
    first_of_groups = _first_group_sentences(
        of_groups, foremost(main, main.select(*METRICS)[0].set)[0].algorithm
    )
    answer = _answer(ranked, verified, drawn)
    later = [each.text for each in of_groups if each.text not in first_of_groups]
    sections = [_without(each, answer) for each in _sections(ranked, verified, drawn, later)]
    warnings, both = _warnings(main), Results([*ranked.rows, *verified.rows])
    sample = next((row.group for row in verified.select("samples")), "images").removesuffix("s")
    return environment.from_string(source).render(
        title=origin.title or _title(algorithms(main)),
        data=some(origin.data),
        command=origin.command,
        tested=tested(main, sample),
        results=ranked,
        level=level(main),
        answer=answer,
        of_groups=first_of_groups,
        verdicts=requirement_paragraphs(both),
        decisions=[*requirement_tables(both), *selection_tables(main)],
        compared=Marks(main).shown,
        warnings=warnings,
        terms=terms([tested(main), *_words(answer)]).replace("image", sample),
        sections=[each for each in sections if each.plots or each.tables or each.paragraphs],
        pictures=pictures,
        methods=methods(ranked, verified),
        notes=[note for note in _notes(ranked, verified) if note not in warnings],
        versions=versions(),
    )


def _title(names: Sequence[str]) -> str:
    if not names[1:]:
        return f"Evaluation of {names[0]}"
    return f"Comparison of {listed(names) if len(names) <= 3 else f'{len(names)} algorithms'}"


def _answer(ranked: Results, verified: Results, drawn: Drawings) -> Section:
    """The conclusion, its table, and the field's usual curve beside the differences."""
    if ranked.rows:
        main, curves = ranked, drawn["match-curves"]
        table = [*identification.rate_tables(ranked), *identification.permutation_tables(ranked)][0]
    else:
        main, table = verified, verification.headline_table(verified)
        curves = drawn["fnir"] or drawn["roc" if in_tar(verified) else "det"]
    plots = [*curves[:1], (drawn["differences"] or drawn["rates"])[0]]
    paragraphs = conclusion(main) if algorithms(main)[1:] else only_algorithm(main)
    return Section("Conclusion", paragraphs, plots, Marks(main).explained([table]))


def _words(answer: Section) -> Iterator[str]:
    """Those that may need explaining."""
    yield from (*answer.paragraphs, answer.tables[0].title)
    yield from map(" ".join, answer.tables[0].heading_lines())
    for plot in (each.plot for each in answer.plots if isinstance(each.plot, Lines)):
        yield from (plot.x.label, plot.y.label, *(name for name, *_ in plot.curves[0].marked))


def _without(section: Section, answer: Section) -> Section:
    plots = [plot for plot in section.plots if plot.name not in [p.name for p in answer.plots]]
    tables = [table for table in section.tables if table.name != answer.tables[0].name]
    return replace(section, plots=plots, tables=tables)


def _first_group_sentences(sentences: list[GroupSentence], leader: str) -> list[str]:
    """Part of the answer: where an algorithm fails a group, and how the best one treats them."""
    chosen = sorted(sentences, key=lambda each: (each.algorithm != leader, not each.significant))
    own = [each for each in chosen if each.algorithm == leader][: _FIRST_GROUP_SENTENCES - 1]
    others = [each for each in chosen if each.algorithm != leader and each.significant]
    return [each.text for each in own + others][:_FIRST_GROUP_SENTENCES]


def _warnings(main: Results) -> list[str]:
    """What a reader of the first screen must not miss."""
    warnings = [*caveats.failure_notes(main), *caveats.run_notes(main, with_counts=False)]
    if main.figure("people_known") == 0:
        warnings.append(
            "The subjects are not known, so the confidence intervals may be too narrow."
        )
    if any(row.seen for row in main.select("in_training")):
        warnings += caveats.training_notes(main)
    return warnings


def _notes(ranked: Results, verified: Results) -> list[str]:
    main = ranked if ranked.rows else verified
    notes = [*caveats.inputs(main), *caveats.caveats(main)]
    if verified.rows:
        notes += [*caveats.directions(verified), *caveats.verification_notes(verified)]
        notes += caveats.failure_notes(verified)
    trained = distinct(main.select("in_training"), "algorithm")
    if unknown := [name for name in algorithms(main) if name not in trained]:
        whom = ", ".join(unknown) if trained else "any algorithm"
        notes.append(f"No training set is recorded for {whom}.")
    return list(dict.fromkeys(notes))


def _sections(
    ranked: Results, verified: Results, drawn: Drawings, of_groups: list[str]
) -> Iterator[Section]:
    def plots(*kinds: str) -> list[Drawing]:
        return [plot for kind in kinds for plot in drawn[kind]]

    main = ranked if ranked.rows else verified
    tables = [*planning_tables(main), *comparison_tables(main)]
    yield Section("Every comparison", (), plots("differences", "rates"), tables)
    if ranked.rows:
        tables = [*mean_tables(ranked), identification.count_table(ranked)]
        yield Section("CMC curves and counts", (), plots("match-curves"), tables)
        tables = identification.size_tables(ranked)
        yield Section("The size of the gallery", (), plots("gallery-size"), tables)
        tables = identification.permutation_tables(ranked)
        yield Section("CSU's permutation test", (), plots("permutation"), tables)
        yield Section("The rank of each probe", tables=identification.probe_tables(ranked))
    if verified.rows:
        tables = [*mean_tables(verified), *verification.main_tables(verified.without_mean)]
        tables += [*failure_tables(verified), *verification.point_tables(verified.without_mean)]
        tables += comparison_tables(verified) if ranked.rows else []
        words = terms(" ".join(each) for table in tables for each in table.heading_lines())
        paragraphs = [*(conclusion(verified) if ranked.rows else ()), words]
        yield Section(
            "Verification: ROC, DET and error rates",
            paragraphs,
            plots("roc", "det", "fnir"),
            tables,
        )
        yield Section("Scores and thresholds", (), plots("histogram", "threshold"))
        yield Section("Calibration", (), plots("calibration"), list(map_tables(verified)))
    tables = [*groups.rate_tables(ranked), *groups.error_tables(verified)]
    tables += [*groups.detail_tables(ranked), *groups.detail_tables(verified)]
    yield Section("Groups", of_groups, plots("breakdown", "groups", "fmr-between"), tables)
    yield Section("Suspect labels", suspect_notes(verified), tables=suspect_tables(verified))
