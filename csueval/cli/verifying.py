"""The options of verification, which csu-verify and csu-report share."""

from typing import TYPE_CHECKING, Any

import click

from csueval.cli import options
from csueval.core.errors import UsageError

if TYPE_CHECKING:
    from csueval.core.workers import Workers
    from csueval.study.analysis import Analysis

systems = click.argument("matrices", metavar="[[NAME=]SYSTEM]...", nargs=-1)
score_lists = options.together(
    click.option(
        "--scores",
        multiple=True,
        metavar="[NAME=]FILE",
        help="A table of scores with labels or subjects; repeat for more algorithms.",
    ),
    click.option(
        "--genuine",
        multiple=True,
        metavar="[NAME=]FILE",
        help="A list of genuine scores alone; likewise.",
    ),
    click.option(
        "--impostor",
        type=options.PATH,
        multiple=True,
        metavar="FILE",
        help="The impostors' for each.",
    ),
    click.option(
        "--histogram",
        is_flag=True,
        help="Line k of --impostor counts the score k, as PyEER allows.",
    ),
    click.option(
        "--dev",
        multiple=True,
        metavar="[NAME=]FILE",
        help="Each system's scores on a development set, which fix a threshold: at each --fmr, or "
        "else at the EER.",
    ),
)
operating_points = options.together(
    click.option(
        "--fmr",
        "fmrs",
        type=float,
        multiple=True,
        metavar="RATE",
        help="Report the FNMR here; repeatable.  [default: powers of ten]",
    ),
    click.option(
        "--far",
        "fars",
        type=float,
        multiple=True,
        metavar="RATE",
        help="The same, as the TAR at a FAR.",
    ),
    click.option(
        "--dcf",
        "priors",
        type=float,
        multiple=True,
        metavar="P",
        help="Report the minDCF at this prior of a genuine pair; repeatable.",
    ),
    click.option(
        "--fpir",
        "fpirs",
        type=float,
        multiple=True,
        metavar="RATE",
        help="Report the open-set FNIR here; likewise.",
    ),
    click.option(
        "--threshold",
        type=float,
        metavar="T",
        help="Also report at this score, on the scale that the scores came in.",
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


def opened(given: dict[str, Any], workers: "Workers") -> tuple["Analysis", dict[str, Any]]:
    """The analysis of all the `given` options, and the operating points among them."""
    from csueval.formats.labels import label_systems, split_label
    from csueval.study.analysis import Analysis
    from csueval.study.score_files import ScoreFiles

    matrices, scores, genuine = (
        label_systems(given.pop(k)) for k in ("matrices", "scores", "genuine")
    )
    if not (matrices or scores or genuine):
        raise UsageError("give matrices, or --scores, or both --genuine and --impostor.")
    points = {key: given.pop(key) for key in ("fmrs", "fars", "fpirs", "priors", "threshold")}
    options.join_direction(given)
    dev = list(map(split_label, given.pop("dev")))
    files = ScoreFiles(scores, genuine, given.pop("impostor"), given.pop("histogram"), dev)
    return Analysis.open(matrices, **given, files=files, workers=workers), points
