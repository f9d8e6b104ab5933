"""A paragraph for the methods section of a paper."""

from collections.abc import Iterator

from csueval.core.metric_table import METRICS
from csueval.core.results import Results, distinct
from csueval.report.caveats import training_counts
from csueval.report.groups import group_ratios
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
            "person as the sampling unit."
        )
    if any(pair.interval for pair in pairs):
        whom = "the baseline" if main.select("baseline") else "each other one"
        yield (
            f"On each set and measure, each system was compared with {whom} by a two-sided score "
            "test of the paired differences, with Holm's correction. The interval of a difference "
            "holds the gaps that this test does not reject."
        )
    if any(pair.of for pair in pairs):
        yield "Comparisons leave out whatever either system had seen in training."
    if group_ratios(both):
        yield (
            "Groups were compared pair by pair, by a score test of the ratio of their error rates, "
            "with Holm's correction"
            + (" and one threshold for all." if group_ratios(errors) else ".")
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
