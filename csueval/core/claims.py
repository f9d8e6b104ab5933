"""Requirements as users write them: ``fnmr@1e-3<=15%``, ``rank@1>=0.9`` or ``eer<=1.1*old``."""

import re
from dataclasses import dataclass

from csueval.core.errors import UsageError
from csueval.core.metric_table import METRICS, SPELLINGS, fraction, parsed_measure

MET, NOT_MET, UNDECIDED = "met", "not met", "undecided"
_FORM = re.compile(r"([^<>=]+)(<=|>=|≤|≥)([^*]+)(?:\*(.+))?")
_FIXED = ("_at_threshold", "_at_dev")
_SYNONYMS = {"fmr": "fmr", "far": "fmr", "fnmr": "fnmr", "frr": "fnmr", "tar": "fnmr"}
_SPELLINGS = SPELLINGS | {rate: rate for rate in ("fpir", "fta", "fte")}
_SPELLINGS |= {a + end: b + end for a, b in _SYNONYMS.items() for end in ("", *_FIXED)}


@dataclass(frozen=True)
class Claim:
    """The measure is `at_most` the `limit`, or else at least that. With a `reference`, the limit is
    a factor of that system's value. `name` is the measure's short name, as the user chose it."""

    text: str
    name: str
    measure: str
    at: float | None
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
        measure, at = parsed_measure(parts[1], _SPELLINGS)[0]
        name = re.split("_at|@", parts[1].lower())[0].strip()
        is_rate = not reference and (measure not in METRICS or METRICS[measure].bounded)
        if limit <= 0 or (is_rate and limit >= 1):
            raise UsageError(
                f"no sample can prove '{text}'. Give a limit above 0 and, for a rate, below 1 or "
                "100%."
            )
        if at is not None and (at <= 0 or (measure == "rate" and at % 1)):
            raise UsageError(f"'{text}' needs a rank or a target after its @.")
        if at is not None and measure in ("fmr", "fpir"):
            raise UsageError(f"'{text}' names its rate twice. Leave out the @ and its number.")
        at = 1 if measure == "rate" and at is None else at
        return cls(text, name, measure, at, parts[2] in "<=≤", limit, reference)

    @property
    def at_fixed_threshold(self) -> bool:
        return self.at is None and self.measure in ("fmr", "fnmr", "fpir", "fnir")

    def measures(self, with_failures: bool) -> list[str]:
        """Those that it could mean. Failures count in an FNMR, but are not to lower an FMR."""
        keys = [self.measure + end for end in (_FIXED if self.at_fixed_threshold else [""])]
        return (
            [f"completed_{key}" for key in keys] if with_failures and self.name == "fmr" else keys
        )

    @property
    def as_tar(self) -> bool:
        return self.name == "tar"

    @property
    def of_ranks(self) -> bool:
        return self.measure in ("rate", "map")

    def verdict(self, low: float, high: float) -> str:
        """By the ends of the value's interval."""
        if self.at_most:
            return MET if high <= self.limit else NOT_MET if low > self.limit else UNDECIDED
        return MET if low >= self.limit else NOT_MET if high < self.limit else UNDECIDED
