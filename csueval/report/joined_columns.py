"""The columns of the paper's table: each benchmark's measures, and their means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from scipy.special import ndtr, ndtri

from csueval.core.errors import InputError, UsageError, some
from csueval.core.headlines import headlines, in_tar, measured
from csueval.core.metric_table import METRICS, Key
from csueval.core.results import MEAN, PERMUTED, UNNAMED, Results, Row, distinct, families
from csueval.report.columns import Column, Marks
from csueval.report.measures import negated
from csueval.report.numbers import Notation

Wanted = Mapping[str, tuple[Key, bool]]  # by its spelling: a measure, and whether as a TAR


@dataclass(frozen=True)
class Measured:
    """`rows` are its values and comparisons, under the `benchmark` as their set.

    A mean is of these `parts`. It is made `of_limits` where only their results were saved.
    """

    benchmark: str
    rows: Results
    as_tar: bool
    rank: int  # at which an open-set search counts a probe as found
    parts: Sequence[str] = ()
    of_limits: bool = False
    permuted: bool = False

    @property
    def key(self) -> Key:
        return self.rows.rows[0].measure, self.rows.rows[0].at

    @property
    def notation(self) -> Notation:
        return Notation.of(self.rows.select(*METRICS))

    def is_part_of(self, mean: "Measured") -> bool:
        return self.benchmark in mean.parts and (self.key, self.as_tar) == (mean.key, mean.as_tar)

    def column(self, marks: Marks) -> Column:
        rows = self.rows.select(*METRICS)
        found = marks.column(rows, self.as_tar, self.notation, always_bold=len(rows) > 1)
        deeper = [f"and rank {self.rank}"] if rows[0].measure == "fnir" and self.rank > 1 else []
        return found.headed(self.benchmark, *found.heading, *deeper)


def columns_of(benchmarks: Mapping[str, Results], wanted: Wanted) -> list[Measured]:
    """A benchmark that has none of the `wanted` measures keeps its usual ones."""
    sets = {name: distinct(each.select(*METRICS), "set") for name, each in benchmarks.items()}
    if empty := [name for name in sets if not sets[name]]:
        raise InputError(f"{empty[0]} has no rates with intervals. Run its analysis again.")
    # The sets of one file go by their own names, unless those say nothing or would clash.
    headings = [each for name, own in sets.items() for each in (own if own[1:] else [name])]
    clash, columns = len(set(headings)) < len(headings), []
    for name, results in benchmarks.items():
        prefixed = {each: f"{name} {each.removeprefix(name + ' ')}" for each in sets[name]}
        plain = not clash and {UNNAMED, PERMUTED}.isdisjoint(sets[name])
        names = {s: s if plain else prefixed[s] for s in sets[name]} if sets[name][1:] else {}
        for probe_set in sets[name]:
            is_mean = results.averaged and probe_set == MEAN
            parts = [names[s] for s in sets[name] if s not in (MEAN, PERMUTED)] if is_mean else []
            own = _of_set(names.get(probe_set, name), results, probe_set, wanted)
            columns += [replace(c, parts=parts, permuted=probe_set == PERMUTED) for c in own]
    if absent := [
        w for w, (key, _) in wanted.items() if not any(_fits(key, c.key) for c in columns)
    ]:
        raise InputError(f"none of the results has {some(absent)}. Measure it, or choose another.")
    return columns


def _fits(wanted: Key, key: Key) -> bool:
    return key[0] == wanted[0] and wanted[1] in (None, key[1])


def _of_set(benchmark: str, results: Results, probe_set: str, wanted: Wanted) -> list[Measured]:
    present, columns = measured(results, probe_set), []
    chosen = {(k, tar): None for want, tar in wanted.values() for k in present if _fits(want, k)}
    usual = [(key, in_tar(results)) for key in headlines(results, probe_set)]
    for (measure, at), tar in chosen or usual:
        rows = (
            find(measure, set=probe_set, at=at) for find in (results.select, results.comparisons)
        )
        renamed = [replace(row, set=benchmark) for kind in rows for row in kind]
        tar = tar and measure == "fnmr"
        columns.append(Measured(benchmark, Results(renamed), tar, results.figure("rank")))
    return columns


def with_means(columns: Sequence[Measured]) -> list[Measured]:
    """Each measure that several benchmarks have gets one, after its last column. A saved mean of
    just those is sharper, and is kept."""
    alike: dict[tuple[Key, bool], list[Measured]] = {}
    for column in (column for column in columns if not (column.parts or column.permuted)):
        alike.setdefault((column.key, column.as_tar), []).append(column)
    if not (shared := [own for own in alike.values() if own[1:]]):
        raise UsageError(
            "no two benchmarks show the same measure, so there is no mean. Choose one."
        )
    found = list(columns)
    for own in shared:
        names = [each.benchmark for each in own]
        saved = [each for each in columns if each.parts and each.key == own[0].key]
        if not any(each.parts == names for each in saved):
            found = [each for each in found if not any(each is other for other in saved)]
            last = max(i for i, each in enumerate(found) if each is own[-1])
            mean = replace(own[0], benchmark=MEAN, rows=_mean(own), parts=names, of_limits=True)
            found.insert(last + 1, mean)
    return found


def _mean(columns: Sequence[Measured]) -> Results:
    """Of the algorithms that all have. The standard error of a mean is at most the mean of the
    standard errors, however many subjects are shared."""
    rows = [_in_order(row) for each in columns for row in each.rows.rows if row.value is not None]
    means = []
    for own in (own for own in families(rows, "algorithm", "against") if len(own) == len(columns)):
        mean = Row(own[0].algorithm, own[0].against, MEAN, own[0].measure, own[0].at)
        mean.value, mean.seen = fmean(r.number for r in own), sum(r.seen or 0 for r in own)
        if len(intervals := [row.interval for row in own if row.interval]) == len(own):
            mean.low, mean.high = map(fmean, zip(*intervals))
        if mean.against and mean.interval:
            error = fmean(_standard_error(row, towards=-mean.value) for row in own)
            mean.p = float(2 * ndtr(-abs(mean.value) / error))
        means.append(mean)
    if not any(not row.against for row in means):
        raise InputError(
            f"{some(c.benchmark for c in columns)} share no algorithm. Label them alike."
        )
    return Results(means)


def _in_order(row: Row) -> Row:
    """Files may list the two algorithms of a comparison in either order."""
    if row.against and row.against < row.algorithm:
        return replace(negated(row), algorithm=row.against, against=row.algorithm)
    return row


def _standard_error(pair: Row, towards: float) -> float:
    """As the end of its interval on that side implies it."""
    assert pair.interval and pair.confidence
    return abs(pair.interval[towards > 0] - pair.number) / float(ndtri((1 + pair.confidence) / 2))
