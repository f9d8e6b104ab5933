"""What all results have in common."""

import json
from abc import ABC, abstractmethod
from typing import Any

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
