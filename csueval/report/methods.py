"""A paragraph for the methods section of a paper."""

from collections.abc import Iterator
from importlib.metadata import version
from platform import python_version

from csueval.core.covariates import FEWEST_TO_TEST
from csueval.core.metric_table import METRICS
from csueval.core.results import Results, distinct
from csueval.report.caveats import run_counts
from csueval.report.numbers import level
from csueval.version import __version__

_LIBRARIES = ("numpy", "scipy", "numba", "statsmodels", "matplotlib")


def methods(rates: Results, errors: Results) -> str:
    """It says only what these results used."""
    return " ".join(
        [
            f"Results were computed with csueval {__version__}.",
            *_measures(rates, errors),
            *_statistics(rates, errors),
        ]
    )


def versions() -> str:
    libraries = (f"{name} {version(name)}" for name in _LIBRARIES)
    return ", ".join([f"csueval {__version__}", f"Python {python_version()}", *libraries])


def _measures(rates: Results, errors: Results) -> Iterator[str]:
    measured = [*rates.select(*METRICS), *errors.select(*METRICS)]
    yield from dict.fromkeys(row.metric.method for row in measured)
    if trials := rates.figure("trials"):
        yield (
            f"In each of {trials:,} trials, the same for all algorithms, the permutation test drew "
            f"one probe and one gallery image of each of {rates.figure('permuted_subjects'):,} "
            "subjects."
        )


def _statistics(rates: Results, errors: Results) -> Iterator[str]:
    main, both = rates if rates.rows else errors, Results([*rates.rows, *errors.rows])
    pairs = both.comparisons(*METRICS)
    if errors.figure("people_known") == 0:
        yield f"The subjects were not known, so the {level(main)} intervals may be too narrow."
    else:
        yield (
            f"Confidence intervals are {level(main)} Wilson intervals on an effective sample size, "
            "with the subject as the sampling "
            f"unit{', in the gallery too' if both.select('rate') else ''}."
        )
    if any(pair.interval for pair in pairs):
        whom = "the baseline" if main.select("baseline") else "each other one"
        yield (
            f"On each set and measure, each algorithm was compared with {whom} by a two-sided "
            "score test of the paired differences, with Holm's correction over all these "
            "comparisons, in which the main measures have four fifths of the weight. The interval "
            "of a difference holds the values that this test does not reject. The test assumes "
            "that the sample shows the worst kind of subject: S subjects may miss a kind that is "
            "rarer than 3 in S."
        )
    if main.averaged:
        yield (
            "In the mean, each set weighs the same, and a subject of the same name in several sets "
            "counts as one."
        )
    if main.select("selected"):
        yield (
            "Contenders are the candidates that no other beats in Bonferroni-corrected one-sided "
            "tests. Any lead of the best over the baseline has a simultaneous (Dunnett) bound, and "
            "its value is corrected for the choice by randomised data splitting."
        )
    if both.select("requirement"):
        yield (
            "A requirement was taken as met only if the whole confidence interval satisfied it; "
            "for a ratio of errors, that is a one-sided test."
        )
    if any(pair.of for pair in pairs):
        yield "Comparisons leave out whatever either algorithm had in training."
    if both.select("groups_compared"):
        yield (
            f"Each group of at least {FEWEST_TO_TEST} subjects was compared with the rest, and "
            "with each other group, by a score test of the ratio of their error rates, with Holm's "
            "correction over all comparisons of groups"
            + (" and one threshold for all." if errors.select("groups_compared") else ".")
        )
    if each := run_counts(main):
        yield (
            f"Values are means over several runs ({', '.join(each)}), whose spread is "
            "included in the intervals and tests."
        )
    if len(each) < len(distinct(main.select(*METRICS), "algorithm")):
        yield (
            f"{'Any other' if each else 'Each'} algorithm was evaluated from one run, so the "
            "variation between runs is not included."
        )
