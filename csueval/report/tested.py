"""What was tested: the task, and how many subjects, images and pairs."""

from csueval.core.errors import counted
from csueval.core.results import PERMUTED, Results, Row, families
from csueval.report.numbers import listed
from csueval.report.table import is_named


def tested(results: Results, sample: str = "image") -> str:
    """`sample` is what a gallery holds."""
    results = results.without_mean
    if results.select("eer"):
        return _verification(results)
    if results.select("folds"):
        return f"Tested: classification of {counted(results.figure('images'), 'image')}."
    sets = [own[0] for own in families(results.select("rate"), "set") if own[0].set != PERMUTED]
    if not sets:
        return f"Tested: identification among {results.figure('permuted_subjects'):,} subjects."
    probes = counted(of_one_run(results, sets[0]), "probe")
    subjects, images, distractors = map(results.figure, ("enrolled", "gallery", "distractors"))
    return (
        f"Tested: identification of {f'{len(sets)} sets of probes' if sets[1:] else probes} in a "
        f"gallery of {counted(subjects, 'subject')} ({counted(images, sample)})"
        + (f" and {counted(distractors, 'distractor')}." if distractors else ".")
    )


def of_one_run(results: Results, row: Row) -> int:
    """The number of cases. A row's own is summed over the algorithm's runs."""
    return int((row.of or 0) // (results.figure("trainings", algorithm=row.algorithm) or 1))


def _verification(results: Results) -> str:
    parts = []
    for first, *_ in families(results.select("fnmr_at_eer"), "set"):
        (impostors,) = results.select("fmr_at_eer", algorithm=first.algorithm, set=first.set)
        genuine, others = (of_one_run(results, row) for row in (first, impostors))
        text = f"{genuine:,} genuine and {others:,} impostor pairs"
        for row in results.select("samples", set=first.set):
            text += f" of {row.value:,} {row.group}"
        parts.append(f"{first.set} ({text})" if is_named(first.set) else text)
    subjects = results.figure("subjects")
    who = f", from {counted(subjects, 'subject')}" if subjects else ""
    return f"Tested: verification on {listed(parts)}{who}."
