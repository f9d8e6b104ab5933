"""The measures on which algorithms are compared. Tables, sentences and JSON all follow this one."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from csueval.core.errors import UsageError, choose

Key = tuple[str, float | None]  # a measure, and its rank or target


@dataclass(frozen=True, kw_only=True)
class Metric:
    """`key` is the TSV's measure. `title` starts with the short name, and has {} for the target.

    `method` is its sentence in the report's Methods. A `headline` heads the results wherever it was
    measured. A cost may exceed 1, unless it is `normalised`.
    """

    key: str
    title: str
    lower_is_better: bool
    unit: Literal["rate", "cost", "bits"]
    method: str
    headline: bool = True
    normalised: bool = False
    at_fixed_threshold: bool = False  # one that these scores did not choose

    @property
    def name(self) -> str:
        return re.split("[ -]", self.title)[0]

    @property
    def bounded(self) -> bool:
        """Whether it lies between 0 and 1."""
        return self.unit == "rate" or self.normalised

    def advantage(self, difference: float) -> float:
        """By how much a is better than b, given a's value less b's."""
        return -difference if self.lower_is_better else difference


_AT_A_TARGET = "Error rates at a target are at the most lenient threshold that does not exceed it."
_TABLE = (
    Metric(
        key="accuracy",
        title="accuracy",
        lower_is_better=False,
        unit="rate",
        method="For the accuracy, each fold was judged at the threshold that is best on the "
        "others.",
    ),
    Metric(
        key="map",
        title="mAP",
        lower_is_better=False,
        unit="rate",
        method="The mAP is the mean, over the probes, of the precisions at their mates.",
    ),
    Metric(
        key="rate",
        title="rank-{} rate",
        lower_is_better=False,
        unit="rate",
        method="A probe's rank is 1 plus the number of other subjects whose nearest gallery image "
        "is at least as near as its own subject's, so ties count against it.",
        headline=False,
    ),
    Metric(
        key="eer",
        title="EER",
        lower_is_better=True,
        unit="rate",
        method="The EER is the mean of the two error rates where they are closest.",
        headline=False,
    ),
    Metric(
        key="fnmr",
        title="FNMR at FMR {}",
        lower_is_better=True,
        unit="rate",
        method=_AT_A_TARGET,
        headline=False,
    ),
    Metric(
        key="fnir",
        title="FNIR at FPIR {}",
        lower_is_better=True,
        unit="rate",
        method=_AT_A_TARGET,
        headline=False,
    ),
    Metric(
        key="min_dcf",
        title="minDCF at p = {}",
        lower_is_better=True,
        unit="cost",
        method="The minDCF is the least detection cost at any threshold, over that of accepting "
        "all or none.",
        normalised=True,
    ),
    Metric(
        key="cllr",
        title="Cllr",
        lower_is_better=True,
        unit="bits",
        method="The Cllr is the mean logarithmic cost of the likelihood ratios, with both kinds of "
        "pair weighing the same. Scores that were not yet such ratios were mapped to them by a "
        "logistic regression on other pairs.",
    ),
    Metric(
        key="min_cllr",
        title="minCllr",
        lower_is_better=True,
        unit="bits",
        method="The minCllr is the Cllr after the best monotone map on the test data.",
    ),
    *(
        Metric(
            key=f"{rate}_at_dev",
            title=f"{rate.upper()} at the development threshold for FMR {{}}",
            lower_is_better=True,
            unit="rate",
            method="Each algorithm's threshold was fixed on a development set, and comparisons "
            "allow for its sampling error.",
            at_fixed_threshold=True,
        )
        for rate in ("fnmr", "fmr")
    ),
    *(
        Metric(
            key=f"{rate}_at_threshold",
            title=f"{rate.upper()} at the given threshold",
            lower_is_better=True,
            unit="rate",
            method="Each algorithm's threshold was given, and is taken as fixed before the test.",
            at_fixed_threshold=True,
        )
        for rate in ("fnmr", "fmr", "fnir", "fpir")
    ),
    Metric(
        key="hter",
        title="HTER at the development threshold for FMR {}",
        lower_is_better=True,
        unit="rate",
        method="The HTER is the mean of the FMR and the FNMR at that threshold.",
        at_fixed_threshold=True,
    ),
)
METRICS = {metric.key: metric for metric in _TABLE}
# How users spell the measures, beside their own names.
SPELLINGS = {m.name.lower(): key for key, m in METRICS.items() if not m.at_fixed_threshold}
SPELLINGS |= {key: key for key in METRICS} | {"tar": "fnmr"}


def parsed_measure(text: str, spellings: Mapping[str, str] = SPELLINGS) -> tuple[Key, bool]:
    """Of ``MEASURE[@AT]``: the measure, and whether it is wanted as a TAR."""
    word, _, at = text.partition("@")
    word = choose(word.strip(), spellings, "measure")
    try:
        return (spellings[word], fraction(at) if at else None), word == "tar"
    except ValueError:
        raise UsageError(f"'{text}' needs a number after its @, as in tar@1e-4.") from None


def fraction(text: str) -> float:
    """Of a finite number or a percentage, such that 0.07% is exactly 0.0007."""
    number, percent = text.strip().removesuffix("%"), text.strip().endswith("%")
    if not math.isfinite(value := float(number)):
        raise ValueError(text)
    return float(Decimal(number) / 100) if percent else value
