"""The results of csu-rank and csu-permute, ready to print."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from csueval.evaluate.breakdown import Breakdown
from csueval.evaluate.gallery_size import RateAtSize, rates_by_size
from csueval.evaluate.permute import Permutation
from csueval.evaluate.rank import Identification
from csueval.report import rates, records
from csueval.report.breakdown import breakdown_tables
from csueval.report.caveats import with_caveats
from csueval.report.findings import comparison_table
from csueval.report.printable import Printable
from csueval.report.table import Table
from csueval.stats.contrast import Comparison


@dataclass(frozen=True, repr=False)
class Rates(Printable):
    """Recognition rates on fixed probe sets, in the permutation test, or both.

    `view` chooses the tables: ``rates``, ``curve`` or ``probes``.
    """

    fixed: Identification | None
    permuted: Permutation | None = None
    breakdown: Breakdown | None = None
    view: str = "rates"

    @property
    def comparisons(self) -> list[Comparison]:
        return [pair for part in (self.fixed, self.permuted) if part for pair in part.comparisons]

    @cached_property
    def by_size(self) -> list[RateAtSize]:
        return rates_by_size(self.fixed) if self.fixed and self.fixed.distractors else []

    def tables(self) -> list[Table]:
        fixed, permuted = self.fixed, self.permuted
        if self.view == "curve" and permuted:
            return with_caveats([rates.permuted_curve_table(permuted)], None, permuted)
        if self.view != "rates" and fixed:
            table = rates.curve_table if self.view == "curve" else rates.probe_table
            return with_caveats([table(fixed)], fixed, None)
        several_sets = fixed and len(fixed.probe_sets) > 1
        tables = [rates.summary_table(fixed, permuted)] if permuted or several_sets else []
        if permuted and len(permuted.results) > 1:
            tables.append(rates.probability_table(permuted))
        tables.append(rates.interval_table(fixed, permuted))
        if self.comparisons:
            tables.append(comparison_table(self.comparisons))
        if self.by_size:
            tables.append(rates.size_table(self.by_size))
        if self.breakdown and fixed:
            tables += breakdown_tables(self.breakdown, fixed.rank)
        return with_caveats(tables, fixed, permuted)

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = {}
        if self.fixed:
            record |= records.identification_record(self.fixed, per_probe=self.view == "probes")
        if self.permuted:
            record |= records.permutation_record(self.permuted)
        if self.by_size:
            record["by_size"] = [records.plain(row) for row in self.by_size]
        if self.breakdown:
            record["breakdown"] = [records.plain(row) for row in self.breakdown.rates]
            record["regression"] = [records.plain(row) for row in self.breakdown.effects]
        return record
