"""A paragraph for the methods section of a paper."""

from csueval import __version__
from csueval.core.results import COMPARED, Results, distinct
from csueval.report.table import level


def methods(rates: Results, errors: Results) -> str:
    """It says only what these results used."""
    main, both = rates if rates.rows else errors, Results([*rates.rows, *errors.rows])
    trainings = {row.algorithm: row.value for row in main.select("trainings")}
    once = len(trainings) < len(distinct(main.select(*COMPARED), "algorithm"))
    tested = any(pair.interval for pair in both.comparisons(*COMPARED))
    against = (
        "each system was compared with the baseline"
        if main.select("baseline")
        else "each pair of systems was compared"
    )
    sentences = {
        f"Results were computed with csueval {__version__}.": True,
        "A probe's rank is 1 plus the number of other subjects whose nearest gallery image is at "
        "least as near as its own subject's, so ties count against it.": rates.rows,
        "The permutation test drew one probe and one gallery image of each of "
        f"{main.figure('permuted_subjects') or 0:,} subjects in each "
        f"of {main.figure('trials') or 0:,} trials, the same for all systems.": main.figure(
            "trials"
        ),
        "Error rates at a target are at the most lenient threshold that does not exceed it, and "
        "the "
        "EER is the mean of the two rates where they are closest.": errors.rows,
        "Accuracy was cross-validated: each fold was judged at the threshold that is best on the "
        "others.": errors.select("accuracy"),
        "The HTER is at a threshold that was fixed on a development set.": errors.select("hter"),
        f"Intervals are {level(main)} Wilson intervals on an effective sample size, with the "
        "person "
        "as the sampling unit.": not errors.rows or errors.figure("people_known"),
        "The people were not known, so the intervals may be too narrow, and no difference was "
        "tested.": errors.rows and not errors.figure("people_known") and not tested,
        f"On each set and measure, {against} by a two-sided score test of the paired differences, "
        "with Holm's correction. The interval of a difference holds the gaps that this test does "
        "not reject.": tested,
        "These comparisons leave out whatever either system had seen in training.": any(
            pair.of for pair in both.comparisons(*COMPARED)
        ),
        "Groups were compared in the same way, by the ratios of their error rates, with one "
        "threshold for all of them.": errors.select("group_fnmr"),
        "Figures are means over several trainings ("
        + ", ".join(f"{count} of {name}" for name, count in trainings.items())
        + "), whose spread is included in the intervals and tests.": trainings,
        f"{'Any other' if trainings else 'Each'} system was evaluated from one training, so the "
        "variation between trainings is not included.": once,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
