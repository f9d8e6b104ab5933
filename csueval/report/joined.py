"""The paper's table: algorithms by benchmarks, from the results of each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from csueval.core.errors import InputError, UsageError, some
from csueval.core.headlines import headlines, in_tar, measured
from csueval.core.metric_table import METRICS, Key, parsed_measure
from csueval.core.results import Results, Row, distinct, settings
from csueval.report.caveats import failure_notes, run_notes, training_notes
from csueval.report.columns import Column, Marks
from csueval.report.numbers import Notation, with_intervals
from csueval.report.table import Sheet
from csueval.stats.multiplicity import holm


@dataclass(frozen=True)
class _Measured:
    """`rows` are its values and comparisons, under the `benchmark` as their set."""

    benchmark: str
    rows: Results
    as_tar: bool
    rank: int  # at which an open-set search counts a probe as found

    def column(self, marks: Marks) -> Column:
        rows = self.rows.select(*METRICS)
        found = marks.column(rows, self.as_tar, Notation.of(rows), always_bold=len(rows) > 1)
        deeper = [f"and rank {self.rank}"] if rows[0].measure == "fnir" and self.rank > 1 else []
        return found.headed(self.benchmark, *found.heading, *deeper)


def joined_sheet(benchmarks: Mapping[str, Results], measures: Sequence[str] = ()) -> Sheet:
    """`measures`, such as ``tar@1e-4``, are shown wherever they were measured.

    The marks are corrected for the cells that are shown.
    """
    if not benchmarks:
        raise UsageError("give the results of at least one benchmark.")
    wanted = dict(zip(measures, map(parsed_measure, measures)))
    columns = [c for name, each in benchmarks.items() for c in _columns(name, each, wanted)]
    shown = [column.rows.rows[0] for column in columns]
    keys = [(row.measure, row.at) for row in shown]
    if absent := [w for w, (key, _) in wanted.items() if not any(_fits(key, k) for k in keys)]:
        raise InputError(f"none of the results has {some(absent)}. Measure it, or choose another.")
    levels = {name: each.figure("confidence_level") for name, each in benchmarks.items()}
    if cut := [name for name, level in levels.items() if level is None]:
        raise InputError(f"{some(cut)} has lost its confidence level. Save the results again.")
    if len(set(levels.values())) > 1:
        raise InputError(
            f"{some(benchmarks)} have different confidence levels. Measure all at one."
        )
    common = [r for each in benchmarks.values() for r in each.select("confidence_level")]
    # A column that is asked for both as a TAR and as an FNMR is one.
    once = {(row.set, row.measure, row.at): column for row, column in zip(shown, columns)}
    rows = [row for column in once.values() for row in column.rows.rows]
    rows = _corrected_again(rows, round(1 - common[0].number, 15))
    marks = Marks(Results([*common, *rows]))

    title = f"Results {with_intervals(marks.results)}"
    table = marks.table("benchmarks", title, [each.column(marks) for each in columns], marks.legend)
    return Sheet([table], caveats=_caveats(benchmarks, columns))


def _corrected_again(rows: list[Row], alpha: float) -> list[Row]:
    tested = [row for row in rows if row.p is not None]
    for row, p_holm in zip(tested, holm([row.p or 0 for row in tested], alpha)[0]):
        row.finding = row.leader if p_holm < alpha else ""
    return [*rows, *settings(systems_compared=len(tested))]


def _fits(wanted: Key, key: Key) -> bool:
    return key[0] == wanted[0] and wanted[1] in (None, key[1])


def _columns(
    name: str, results: Results, wanted: Mapping[str, tuple[Key, bool]]
) -> list[_Measured]:
    """A benchmark that has none of the `wanted` measures keeps its usual ones."""
    sets, columns = distinct(results.select(*METRICS), "set"), []
    if not sets:
        raise InputError(f"{name} has no rates with intervals. Run its analysis again.")
    for probe_set in sets:
        present = measured(results, probe_set)
        chosen = {
            (k, tar): None for want, tar in wanted.values() for k in present if _fits(want, k)
        }
        usual = [(key, in_tar(results)) for key in headlines(results, probe_set)]
        benchmark = f"{name} {probe_set.removeprefix(name + ' ')}".strip()
        benchmark = name if len(sets) == 1 else benchmark
        for (measure, at), tar in chosen or usual:
            rows = (
                find(measure, set=probe_set, at=at)
                for find in (results.select, results.comparisons)
            )
            renamed = [replace(row, set=benchmark) for kind in rows for row in kind]
            columns.append(_Measured(benchmark, Results(renamed), tar, results.figure("rank")))
    return columns


def _caveats(benchmarks: Mapping[str, Results], columns: list[_Measured]) -> list[str]:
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
            *run_notes(results),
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
