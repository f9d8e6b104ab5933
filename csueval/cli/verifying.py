"""The options of verification, which csu-verify and csu-report share."""

import click

from csueval.cli import options


def _thresholds(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> float | dict[str, float] | None:
    parts = (text.rpartition("=") for text in given)
    found = {label: click.FLOAT(number, option, context) for label, _, number in parts}
    if len(found) < len(given) or ("" in found and given[1:]):
        raise click.BadParameter("Give it once for all algorithms, or once as NAME=T for each.")
    return found.get("", found or None)


systems = click.argument("matrices", metavar="[[NAME=]SYSTEM]...", nargs=-1)
score_lists = options.together(
    options.value(
        "--scores",
        "[NAME=]FILE",
        "A table of scores with labels or subjects; repeat for more algorithms.",
        multiple=True,
    ),
    options.value(
        "--genuine", "[NAME=]FILE", "A list of genuine scores alone; repeatable.", multiple=True
    ),
    options.path("--impostor", "FILE", "The impostor scores for each --genuine.", multiple=True),
    options.switch("--histogram", "Line k of --impostor counts the score k, as PyEER allows."),
    options.value(
        "--dev",
        "[NAME=]FILE",
        "Each algorithm's scores on a development set, which fix a threshold: at each --fmr, or "
        "else at the EER; repeatable.",
        multiple=True,
    ),
)
operating_points = options.together(
    options.value(
        "--fmr fmrs",
        "RATE",
        "Report the FNMR at this FMR, such as 1e-3; repeatable.  [default: powers of ten]",
        float,
        multiple=True,
    ),
    options.value(
        "--far fars", "RATE", "Report the TAR at this FAR; repeatable.", float, multiple=True
    ),
    options.value(
        "--dcf dcfs",
        "P",
        "Report the minDCF at this prior of a genuine pair; repeatable.",
        float,
        multiple=True,
    ),
    options.value(
        "--fpir fpirs",
        "RATE",
        "Report the open-set FNIR at this FPIR; repeatable.",
        float,
        multiple=True,
    ),
    options.value(
        "--threshold",
        "[NAME=]T",
        "Report at this score, on the scale that the scores came in: one for all algorithms, or "
        "one for each; repeatable.",
        multiple=True,
        callback=_thresholds,
    ),
)
calibration = options.together(
    options.switch(
        "--cllr", "Report the minCllr and, with --dev or folds to calibrate on, the Cllr."
    ),
    click.option(
        "--llr",
        type=options.one_of("e", "10"),
        help="The scores are log-likelihood ratios to this base. Report their Cllr.",
    ),
)
rules = options.together(
    click.option(
        "--failures",
        type=options.one_of("refuse", "miss", "drop"),
        default="refuse",
        help="Refuse missing scores, count them as the worst, or leave them out.  "
        "[default: refuse]",
    ),
    options.allow_worse_than_chance,
)
suspects = options.switch("--suspects", "List the subjects and images whose labels may be wrong.")
