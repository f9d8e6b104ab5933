"""Tables of rates by covariate."""

from csueval.evaluate.breakdown import Breakdown
from csueval.report.findings import p_cell
from csueval.report.table import (
    ALGORITHM,
    INTERVAL,
    PROBE_SET,
    RATE,
    Column,
    Table,
    count,
    interval,
    label,
    number,
    rate,
)


def breakdown_tables(broken_down: Breakdown, rank: int) -> list[Table]:
    first = [PROBE_SET, ALGORITHM, Column("covariate", words=True), Column("level", words=True)]
    rows = [
        [
            *map(label, (r.probe_set, r.algorithm, r.covariate, r.level)),
            rate(r.hits, r.probes),
            interval(r.interval),
            count(r.subjects),
        ]
        for r in broken_down.rates
    ]
    tables = [
        Table(
            f"Recognition rates at rank {rank}, by covariate of the probe",
            [*first, RATE, INTERVAL, Column("people")],
            rows,
        )
    ]
    rows = [
        [
            *map(label, (e.probe_set, e.algorithm, e.covariate, e.level, e.reference)),
            number(e.odds_ratio, ".2f"),
            interval(e.interval, ".2f"),
            p_cell(e.p_value),
        ]
        for e in broken_down.effects
    ]
    columns = [
        *first,
        Column("against", ["reference"], words=True),
        Column("odds ratio", ["odds_ratio"]),
        INTERVAL,
        Column("p", ["p_value"]),
    ]
    notes = [
        "Each covariate is adjusted for the others. The p-values are not corrected for their "
        "number, "
        "and an association is not a cause."
    ]
    if any(effect.odds_ratio is None for effect in broken_down.effects):
        notes.append(
            "A row is empty where a level has only hits or only misses, has fewer than 10 people, "
            "or "
            "cannot be told from another covariate."
        )
    return tables + [
        Table("Logistic regression of hits, clustered by subject", columns, rows, notes)
    ] * bool(rows)
