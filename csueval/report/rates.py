"""The tables of csu-rank and csu-permute."""

from csueval.core.errors import counted
from csueval.evaluate.gallery_size import RateAtSize
from csueval.evaluate.permute import Permutation
from csueval.evaluate.rank import Identification
from csueval.evaluate.subject_scores import PERMUTED
from csueval.report.findings import Marks
from csueval.report.table import (
    ALGORITHM,
    INTERVAL,
    PROBE_SET,
    RATE,
    Cell,
    Column,
    Table,
    count,
    interval,
    label,
    number,
    rate,
)


def rates_by_set(
    fixed: Identification | None, permuted: Permutation | None
) -> dict[tuple[str, str], float]:
    """Keyed by algorithm and probe set."""
    rates = {(r.algorithm, r.probe_set): r.rate for r in fixed.results} if fixed else {}
    if permuted:
        rates |= {
            (r.algorithm, PERMUTED): float(r.mean[permuted.rank - 1]) for r in permuted.results
        }
    return rates


def _marks(fixed: Identification | None, permuted: Permutation | None) -> Marks:
    comparisons = [pair for part in (fixed, permuted) if part for pair in part.comparisons]
    return Marks(rates_by_set(fixed, permuted), comparisons)


def interval_table(fixed: Identification | None, permuted: Permutation | None) -> Table:
    marks, rows, rank = _marks(fixed, permuted), [], 1

    def add(
        probe_set: str, algorithm: str, cell: Cell, bounds: tuple[float, float], ties: int
    ) -> None:
        marked = marks.rate(cell, algorithm, probe_set)
        rows.append(
            [label(probe_set), marks.name(algorithm), marked, interval(bounds), count(ties)]
        )

    if fixed:
        rank = fixed.rank
        for r in sorted(fixed.results, key=lambda r: fixed.probe_sets.index(r.probe_set)):
            add(
                r.probe_set,
                r.algorithm,
                rate(int(r.hits[rank - 1]), len(r.probes)),
                r.interval(rank),
                r.ties,
            )
    if permuted:
        rank = permuted.rank
        for row in permuted.results:
            mean = float(row.mean[rank - 1])
            add(
                PERMUTED,
                row.algorithm,
                Cell(f"{mean:.3f}", [mean, "", ""]),
                row.scores.interval(permuted.pairs),
                row.ties,
            )
    title = f"Recognition rates at rank {rank}, with intervals for other people like these"
    return Table(
        title, [PROBE_SET, ALGORITHM, RATE, INTERVAL, Column("ties")], rows, legend=marks.legend
    )


def summary_table(fixed: Identification | None, permuted: Permutation | None) -> Table:
    """A column for each probe set, then the permutation test: the layout of Ahonen et al."""
    columns, notes, rank = [ALGORITHM], [], 1
    rows: dict[str, list[Cell]] = {}
    marks = _marks(fixed, permuted)
    if fixed:
        rank = fixed.rank
        columns += map(Column, fixed.probe_sets)
        for result in fixed.results:
            rows.setdefault(result.algorithm, []).append(
                marks.rate(number(result.rate), result.algorithm, result.probe_set)
            )
    if permuted:
        rank = permuted.rank
        columns += map(Column, ("lower", "mean", "upper"))
        for row in permuted.results:
            lower, mean, upper = (
                number(float(c[rank - 1])) for c in (row.lower, row.mean, row.upper)
            )
            rows.setdefault(row.algorithm, []).extend(
                [lower, marks.rate(mean, row.algorithm, PERMUTED), upper]
            )
        notes.append(
            f"Lower, mean and upper belong to the permutation test: the middle 95% of "
            f"{counted(permuted.trials, 'trial')} (seed "
            f"{permuted.seed}) that vary only the choice of images of these "
            f"{permuted.subjects:,} people."
        )
    body = [[marks.name(algorithm), *cells] for algorithm, cells in rows.items()]
    return Table(f"Recognition rates at rank {rank}", columns, body, notes, legend=marks.legend)


def probability_table(permuted: Permutation) -> Table:
    names = [result.algorithm for result in permuted.results]
    greater = {(a, b): permuted.shares(a, b)[0] for a in names for b in names if a != b}
    return Table(
        "P(R(a) > R(b)): the share of trials in which a (row) had more hits than b (column)",
        [Column("a", words=True), *map(Column, names)],
        [[label(a), *(number(greater.get((a, b)), ".4f") for b in names)] for a in names],
        ["This is CSU's figure. It is about these people only, and is not a p-value."],
    )


def curve_table(fixed: Identification) -> Table:
    rows = [
        [
            label(r.probe_set),
            label(r.algorithm),
            count(rank),
            count(hits),
            number(hits / len(r.probes)),
        ]
        for r in fixed.results
        for rank, hits in enumerate(r.hits.tolist(), 1)
    ]
    columns = [PROBE_SET, ALGORITHM, *map(Column, ("rank", "hits", "rate"))]
    return Table("Cumulative match curves", columns, rows)


def permuted_curve_table(permuted: Permutation) -> Table:
    rows = [
        [label(r.algorithm), count(rank), *map(number, rates)]
        for r in permuted.results
        for rank, rates in enumerate(zip(r.lower.tolist(), r.mean.tolist(), r.upper.tolist()), 1)
    ]
    columns = [ALGORITHM, *map(Column, ("rank", "lower", "mean", "upper"))]
    return Table("Permutation test at every rank", columns, rows)


def probe_table(fixed: Identification) -> Table:
    rows = []
    for name in fixed.probe_sets:
        results = [fixed.result(algorithm, name) for algorithm in fixed.algorithms]
        for i, probe in enumerate(results[0].probes.names):
            rows.append(
                [label(name), label(probe), *(count(int(r.ranked.rank[i])) for r in results)]
            )
    columns = [PROBE_SET, Column("probe", words=True), *map(Column, fixed.algorithms)]
    return Table("The rank of each probe", columns, rows)


def size_table(rows: list[RateAtSize]) -> Table:
    cells = [
        [
            label(r.probe_set),
            label(r.algorithm),
            count(r.subjects),
            count(r.distractors),
            number(r.rate),
            interval(r.interval),
        ]
        for r in rows
    ]
    columns = [PROBE_SET, ALGORITHM, *map(Column, ("gallery", "distractors", "rate")), INTERVAL]
    note = "Each rate is the mean over all ways to draw that many of the distractors."
    return Table("Recognition rates against the size of the gallery", columns, cells, [note])
