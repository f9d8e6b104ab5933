"""The results of an analysis, ready to print."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from csueval.analysis.crossval import CrossValidation
from csueval.analysis.identification import Identification
from csueval.analysis.permutation import Permutation
from csueval.report import crossval, rates, records
from csueval.report.render import render
from csueval.report.table import Table


class Printable(ABC):
    """Shows itself as tables in a terminal and in a notebook."""

    @abstractmethod
    def tables(self) -> list[Table]: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Plain values, under the keys of ``--format json``."""

    def to_text(self, style: str = "table") -> str:
        """`style` is table, tsv, markdown, latex, html or json."""
        if style == "json":
            return json.dumps(self.to_dict(), allow_nan=False) + "\n"
        return render(self.tables(), style)

    def __repr__(self) -> str:
        return self.to_text().rstrip()

    def _repr_html_(self) -> str:
        return self.to_text("html")


@dataclass(frozen=True, repr=False)
class Rates(Printable):
    """Recognition rates on fixed probe sets, in the permutation test, or both.

    `view` chooses the tables: ``rates``, ``curve`` or ``probes``.
    """

    fixed: Identification | None
    permuted: Permutation | None = None
    view: str = "rates"

    def tables(self) -> list[Table]:
        if self.permuted:
            if self.view == "curve":
                return rates.permuted_curve_tables(self.permuted)
            return rates.permute_tables(self.fixed, self.permuted)
        assert self.fixed
        views = {
            "rates": rates.rank_tables,
            "curve": rates.curve_tables,
            "probes": rates.probe_tables,
        }
        return views[self.view](self.fixed)

    def to_dict(self) -> dict[str, Any]:
        record = (
            records.identification_record(self.fixed, per_probe=self.view == "probes")
            if self.fixed
            else {}
        )
        return record | (records.permutation_record(self.permuted) if self.permuted else {})


@dataclass(frozen=True, repr=False)
class CrossValidatedRates(Printable):
    validated: CrossValidation

    def tables(self) -> list[Table]:
        return crossval.crossval_tables(self.validated)

    def to_dict(self) -> dict[str, Any]:
        return crossval.crossval_record(self.validated)
