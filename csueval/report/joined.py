"""The paper's table: algorithms by benchmarks, from the results of each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from csueval.core.errors import InputError, UsageError, some
from csueval.core.metric_table import METRICS, parsed_measure
from csueval.core.results import Published, Results, Row, distinct, settings
from csueval.report.caveats import failure_notes, run_notes, training_notes
from csueval.report.columns import Marks
from csueval.report.joined_columns import Measured, columns_of, with_means
from csueval.report.numbers import listed, with_intervals
from csueval.report.published import with_published
from csueval.report.requirements import requirement_paragraphs
from csueval.report.table import Sheet
from csueval.stats.multiplicity import holm


def joined_sheet(
    benchmarks: Mapping[str, Results],
    measures: Sequence[str] = (),
    mean: bool = False,
    published: Published | None = None,
) -> Sheet:
    """`measures`, such as ``tar@1e-4``, are shown wherever they were measured.

    The marks are corrected for the cells that are shown.
    """
    if not benchmarks:
        raise UsageError("give the results of at least one benchmark.")
    columns = columns_of(benchmarks, dict(zip(measures, map(parsed_measure, measures))))
    levels = {name: each.figure("confidence_level") for name, each in benchmarks.items()}
    if cut := [name for name, level in levels.items() if level is None]:
        raise InputError(f"{some(cut)} has lost its confidence level. Save the results again.")
    if len(set(levels.values())) > 1:
        raise InputError(
            f"{some(benchmarks)} have different confidence levels. Measure all at one."
        )
    columns = with_means(columns) if mean else columns
    common = [r for each in benchmarks.values() for r in each.select("confidence_level")]
    # A column that is asked for both as a TAR and as an FNMR is one.
    once = {(column.benchmark, column.key): column for column in columns}
    rows = [row for column in once.values() for row in column.rows.rows]
    rows = _corrected_again(rows, round(1 - common[0].number, 15))
    marks = Marks(Results([*common, *rows]))

    title, shown = f"Results {with_intervals(marks.results)}", [c.column(marks) for c in columns]
    table = marks.table("benchmarks", title, shown, marks.legend)
    table = with_published(table, columns, published) if published else table
    verdicts = [
        f"{name}: {text}" for name, r in benchmarks.items() for text in requirement_paragraphs(r)
    ]
    return Sheet(
        [table],
        [" ".join(verdicts)] * bool(verdicts),
        [*_about_means(columns), *_caveats(benchmarks, columns)],
    )


def _corrected_again(rows: list[Row], alpha: float) -> list[Row]:
    tested = [row for row in rows if row.p is not None]
    for row, p_holm in zip(tested, holm([row.p or 0 for row in tested], alpha)[0]):
        row.finding = row.leader if p_holm < alpha else ""
    return [*rows, *settings(systems_compared=len(tested))]


def _about_means(columns: Sequence[Measured]) -> list[str]:
    """Only where a reader could not tell."""
    notes = []
    for column in (column for column in columns if column.parts):
        if len(column.parts) < len({each.benchmark for each in columns if not each.parts}):
            notes.append(f"The mean is of {listed(column.parts)}.")
        if column.of_limits:
            notes.append("The mean's interval is the mean of their limits, which is safe but wide.")
    return list(dict.fromkeys(notes))


def _caveats(benchmarks: Mapping[str, Results], columns: list[Measured]) -> list[str]:
    notes = []
    pairs = (pair for column in columns for pair in column.rows.comparisons(*METRICS))
    if unknown := distinct((p for p in pairs if p.value is not None and not p.interval), "set"):
        notes.append(
            f"Significance cannot be tested in {', '.join(unknown)}, whose subjects are not known."
        )
    whose: dict[str, list[str]] = defaultdict(list)
    for name, results in benchmarks.items():
        leaking = any(row.seen for row in results.select("in_training"))
        own = [
            *run_notes(results, with_counts=False),
            *(training_notes(results) if leaking else ()),
            *failure_notes(results),
        ]
        own += [
            f"Each algorithm is compared only with {row.algorithm}."
            for row in results.select("baseline")
        ]
        for note in own:
            whose[note].append(name)
    everywhere = list(benchmarks)
    return notes + [
        note if names == everywhere else f"{', '.join(names)}: {note}"
        for note, names in whose.items()
    ]
