"""The options of verification, which csu-verify and csu-report share."""

import click

from csueval.cli import options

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
        "dcfs",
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
suspects = click.option(
    "--suspects",
    is_flag=True,
    help="List the people whom every system confuses, and the pictures on which all fail.",
)
