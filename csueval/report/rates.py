"""The tables of csu-rank and csu-permute."""

from csueval.analysis.identification import Identification
from csueval.analysis.permutation import Permutation
from csueval.core.errors import counted
from csueval.report.caveats import with_caveats
from csueval.report.table import ALGORITHM, PROBE_SET, Cell, Column, Table, count, label, number


def rank_tables(fixed: Identification) -> list[Table]:
    rows = [
        [
            label(result.probe_set),
            label(result.algorithm),
            Cell(
                f"{result.rate:.3f} ({result.hits[fixed.rank - 1]}/{len(result.probes)})",
                [result.rate, int(result.hits[fixed.rank - 1]), len(result.probes)],
            ),
            count(result.ties),
        ]
        for name in fixed.probe_sets
        for result in fixed.results
        if result.probe_set == name
    ]
    columns = [PROBE_SET, ALGORITHM, Column("rate", ["rate", "hits", "probes"]), Column("ties")]
    return with_caveats(
        [Table(f"Recognition rates at rank {fixed.rank}", columns, rows)], fixed, None
    )


def permute_tables(fixed: Identification | None, permuted: Permutation | None) -> list[Table]:
    tables = [summary_table(fixed, permuted)]
    if permuted and permuted.comparisons:
        tables.append(probability_table(permuted))
    return with_caveats(tables, fixed, permuted)


def summary_table(fixed: Identification | None, permuted: Permutation | None) -> Table:
    """A column for each probe set, then the permutation test: the layout of Ahonen et al."""
    columns, notes, rank = [ALGORITHM], [], 1
    rows: dict[str, list[Cell]] = {}
    if fixed:
        rank = fixed.rank
        columns += map(Column, fixed.probe_sets)
        for result in fixed.results:
            rows.setdefault(result.algorithm, []).append(number(result.rate))
    if permuted:
        rank = permuted.rank
        columns += map(Column, ("lower", "mean", "upper"))
        for row in permuted.results:
            rates = (float(curve[rank - 1]) for curve in (row.lower, row.mean, row.upper))
            rows.setdefault(row.algorithm, []).extend(map(number, rates))
        notes.append(
            f"Lower, mean and upper: the middle 95% of {counted(permuted.trials, 'trial')} (seed "
            f"{permuted.seed}) that vary only the choice of images of these "
            f"{permuted.subjects:,} people."
        )
    body = [[label(algorithm), *cells] for algorithm, cells in rows.items()]
    return Table(f"Recognition rates at rank {rank}", columns, body, notes)


def probability_table(permuted: Permutation) -> Table:
    names = [result.algorithm for result in permuted.results]
    greater = {(pair.a, pair.b): pair.p_greater for pair in permuted.comparisons}
    greater |= {(pair.b, pair.a): pair.p_less for pair in permuted.comparisons}
    return Table(
        "P(R(a) > R(b)): the share of trials in which a (row) had more hits than b (column)",
        [Column("a", words=True), *map(Column, names)],
        [[label(a), *(number(greater.get((a, b)), ".4f") for b in names)] for a in names],
        ["This is CSU's figure. It is about these people only, and is not a p-value."],
    )


def curve_tables(fixed: Identification) -> list[Table]:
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
    return with_caveats([Table("Cumulative match curves", columns, rows)], fixed, None)


def permuted_curve_tables(permuted: Permutation) -> list[Table]:
    rows = [
        [label(r.algorithm), count(rank), *map(number, rates)]
        for r in permuted.results
        for rank, rates in enumerate(zip(r.lower.tolist(), r.mean.tolist(), r.upper.tolist()), 1)
    ]
    columns = [ALGORITHM, *map(Column, ("rank", "lower", "mean", "upper"))]
    return with_caveats([Table("Permutation test at every rank", columns, rows)], None, permuted)


def probe_tables(fixed: Identification) -> list[Table]:
    rows = []
    for name in fixed.probe_sets:
        results = [fixed.result(algorithm, name) for algorithm in fixed.algorithms]
        for i, probe in enumerate(results[0].probes.names):
            rows.append(
                [label(name), label(probe), *(count(int(r.ranked.rank[i])) for r in results)]
            )
    columns = [PROBE_SET, Column("probe", words=True), *map(Column, fixed.algorithms)]
    return with_caveats([Table("The rank of each probe", columns, rows)], fixed, None)
