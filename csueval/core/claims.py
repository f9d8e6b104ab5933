"""Requirements as users write them: ``fnmr@1e-3<=15%``, ``rank@1>=0.9`` or ``eer<=1.1*old``."""

import re
from dataclasses import dataclass

from csueval.core.errors import UsageError
from csueval.core.metric_table import METRICS, SPELLINGS, fraction, parsed_measure

MET, NOT_MET, UNDECIDED = "met", "not met", "undecided"
_FORM = re.compile(r"([^<>=]+)(<=|>=|≤|≥)([^*]+)(?:\*(.+))?")
_SPELLINGS = SPELLINGS | {"frr": "fnmr"}
_SPELLINGS |= {rate: rate for rate in ("fmr", "far", "fpir", "fta", "fte")}


@dataclass(frozen=True)
class Claim:
    """The measure is `at_most` the `limit`, or else at least that. With a `reference`, the limit is
    a factor of that system's value."""

    text: str
    measure: str
    at: float | None
    as_tar: bool
    at_most: bool
    limit: float
    reference: str

    @classmethod
    def of(cls, text: str) -> "Claim":
        try:
            if not (parts := _FORM.fullmatch(text.strip())):
                raise ValueError(text)
            limit, reference = fraction(parts[3]), (parts[4] or "").strip()
        except ValueError:
            raise UsageError(
                f"'{text}' is no requirement. Write it as 'fnmr@1e-3<=15%', 'rank@1>=0.9' or "
                "'eer<=1.1*old', with the quotes in a shell."
            ) from None
        (measure, at), as_tar = parsed_measure(parts[1], _SPELLINGS)
        is_rate = not reference and (measure not in METRICS or METRICS[measure].bounded)
        if limit <= 0 or (is_rate and limit >= 1):
            raise UsageError(
                f"no sample can prove '{text}'. Give a limit above 0 and, for a rate, below 1 or "
                "100%."
            )
        if at is not None and (at <= 0 or (measure == "rate" and at % 1)):
            raise UsageError(f"'{text}' needs a rank or a target after its @.")
        if at is not None and measure in ("fmr", "far", "fpir"):
            raise UsageError(f"'{text}' names its rate twice. Leave out the @ and its number.")
        at = 1 if measure == "rate" and at is None else at
        return cls(text, measure, at, as_tar, parts[2] in "<=≤", limit, reference)

    @property
    def at_fixed_threshold(self) -> bool:
        return self.at is None and self.measure in ("fmr", "far", "fnmr", "fpir", "fnir")

    def measures(self, with_failures: bool) -> list[str]:
        """Those that it could mean. Failures count in an FNMR, but are not to lower an FMR."""
        if not self.at_fixed_threshold:
            return [self.measure]
        rate = self.measure.replace("far", "fmr")
        if with_failures and self.measure == "fmr" and not self.reference:
            rate = "completed_fmr"
        return [f"{rate}_at_threshold", f"{rate}_at_dev"]

    @property
    def of_ranks(self) -> bool:
        return self.measure in ("rate", "map")

    def verdict(self, low: float, high: float) -> str:
        """By the ends of the value's interval."""
        if self.at_most:
            return MET if high <= self.limit else NOT_MET if low > self.limit else UNDECIDED
        return MET if low >= self.limit else NOT_MET if high < self.limit else UNDECIDED
