"""A paragraph for the methods section of a paper."""

from collections.abc import Iterator

from csueval.core.covariates import FEWEST_TO_TEST
from csueval.core.metric_table import METRICS
from csueval.core.results import Results, distinct
from csueval.report.caveats import training_counts
from csueval.report.table import level
from csueval.version import __version__


def methods(rates: Results, errors: Results) -> str:
    """It says only what these results used."""
    return " ".join(
        [
            f"Results were computed with csueval {__version__}.",
            *_measures(rates, errors),
            *_statistics(rates, errors),
        ]
    )


def _measures(rates: Results, errors: Results) -> Iterator[str]:
    measured = [*rates.select(*METRICS), *errors.select(*METRICS)]
    yield from dict.fromkeys(row.metric.method for row in measured)
    if trials := rates.figure("trials"):
        yield (
            f"In each of {trials:,} trials, the same for all systems, the permutation test drew "
            f"one probe and one gallery image of each of {rates.figure('permuted_subjects'):,} "
            "subjects."
        )


def _statistics(rates: Results, errors: Results) -> Iterator[str]:
    main, both = rates if rates.rows else errors, Results([*rates.rows, *errors.rows])
    pairs = both.comparisons(*METRICS)
    if errors.figure("people_known") == 0:
        yield f"The people were not known, so the {level(main)} intervals may be too narrow."
    else:
        yield (
            f"Intervals are {level(main)} Wilson intervals on an effective sample size, with the "
            f"person as the sampling unit{', in the gallery too' if both.select('rate') else ''}."
        )
    if any(pair.interval for pair in pairs):
        whom = "the baseline" if main.select("baseline") else "each other one"
        yield (
            f"On each set and measure, each system was compared with {whom} by a two-sided score "
            "test of the paired differences, with Holm's correction over all these comparisons, in "
            "which the main measures have four fifths of the weight. The interval of a difference "
            "holds the gaps that this test does not reject. The test assumes that the sample shows "
            "the worst kind of subject: S subjects may miss a kind that is rarer than 3 in S."
        )
    if any(pair.of for pair in pairs):
        yield "Comparisons leave out whatever either system had seen in training."
    if both.select("groups_compared"):
        yield (
            f"Each group of at least {FEWEST_TO_TEST} subjects was compared with the rest, and "
            "with each other group, by a score test of the ratio of their error rates, with Holm's "
            "correction over all comparisons of groups"
            + (" and one threshold for all." if errors.select("groups_compared") else ".")
        )
    if each := training_counts(main):
        yield (
            f"Figures are means over several trainings ({', '.join(each)}), whose spread is "
            "included in the intervals and tests."
        )
    if len(each) < len(distinct(main.select(*METRICS), "algorithm")):
        yield (
            f"{'Any other' if each else 'Each'} system was evaluated from one training, so the "
            "variation between trainings is not included."
        )
