"""Options that mean the same in every tool."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from csueval.core import limits
from csueval.core.errors import UsageError
from csueval.formats.scores.catalogue import WRITTEN

Function = TypeVar("Function", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, allow_dash=True, readable=False)


def together(*options: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def declare(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return declare


def one_of(*words: str) -> "click.Choice[str]":
    return click.Choice(words, case_sensitive=False)


def _key_values(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    pairs = {}
    for text in given:
        key, equals, value = text.partition("=")
        if not equals:
            raise click.BadParameter(f"'{text}' is not KEY=VALUE.")
        key = key.strip().lower().replace("-", "_")
        if key in pairs:
            raise click.BadParameter(f"{key} is set twice. Set it once.")
        pairs[key] = value
    return pairs


def _labelled(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, Path]:
    from csueval.formats.labels import label_files

    try:
        return label_files(given)
    except UsageError as error:
        raise click.BadParameter(str(error)) from None


jobs = click.option(
    "-j", "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [default: all cores]"
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Work on this Dask cluster, which must see the same files.",
)
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**63),
    default=0,
    metavar="N",
    help="Seed of random draws.  [default: 0]",
)


def parameters_for(help: str) -> Callable[[Function], Function]:
    return click.option(
        "-p",
        "--parameter",
        "parameters",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_key_values,
        help=help,
    )


parameters = parameters_for("Set a parameter; 'csueval algorithms' lists them.")
protocol = click.option(
    "--protocol", type=PATH, help="A protocol file, the folder of CSU's FERET lists, or pairs."
)
list_to_permute = click.option(
    "--list", "listed", type=PATH, metavar="LIST", help="Two or more images of each subject."
)
probes = click.option(
    "--probes",
    type=PATH,
    multiple=True,
    metavar="LIST",
    help="The images to identify; repeat for more sets.",
)
gallery_and_probes = together(
    click.option("--gallery", type=PATH, metavar="LIST", help="The known images."), probes
)
galleries_and_probes = together(
    click.option(
        "--gallery",
        type=PATH,
        multiple=True,
        metavar="LIST",
        help="The known images; repeat for more galleries.",
    ),
    probes,
)
pairs = click.option(
    "--pairs",
    multiple=True,
    metavar="[NAME=]PAIRS",
    callback=_labelled,
    help="A benchmark's list of pairs, or CFP's folder; repeatable.",
)
templates = click.option(
    "--templates",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="Pool the embeddings into the templates that this lists; repeatable.",
)
names = click.option(
    "--names", type=PATH, metavar="LIST", help="The names of the embeddings' rows, in order."
)
embeddings = together(names, templates)
to = click.option(
    "--to",
    type=one_of(*WRITTEN),
    metavar="FORMAT",
    help="The format, if the name does not say; see csu-convert.",
)

subject_folder = click.option(
    "--subject-folder",
    type=int,
    metavar="N",
    help="The folder of each name that is its subject: 1 is the top one, and -1 the file's own.",
)
identity = together(
    click.option(
        "--subjects",
        type=PATH,
        multiple=True,
        metavar="LIST",
        help="A list that says who is who; repeatable.",
    ),
    subject_folder,
    click.option(
        "--id-width",
        type=click.IntRange(1),
        metavar="N",
        help="Leading characters that name the subject, where nothing states it.  "
        "[default: 5, if a number ends there]",
    ),
)


def columns(of: str, example: str, or_pairs: bool = False) -> Callable[[Function], Function]:
    again = " Give it again for the pairs, as -,probe,gallery,label,fold." if or_pairs else ""
    help = f"What the columns of {of} are, such as {example}.{again}"
    return click.option("--columns", multiple=or_pairs, metavar="ROLES", help=help)


matrices = click.argument("matrices", metavar="[NAME=]MATRIX...", nargs=-1, required=True)
rank = click.option(
    "--rank",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="The rank that counts as found.  [default: 1]",
)
ranks = together(
    click.option(
        "--rank",
        type=click.IntRange(1),
        multiple=True,
        metavar="N",
        help="The rank that counts as found; repeatable.  [default: 1]",
    ),
    click.option("--map", is_flag=True, help="Also report the mean average precision."),
)
retrieval = together(
    click.option(
        "--exclude-same",
        metavar="COLUMN",
        help="Pass over the mates that have their probe's value in this column of --covariates.",
    ),
    click.option(
        "--rules",
        type=one_of("market1501"),
        help="Follow this benchmark's rules, with people and cameras from the names.",
    ),
)
per_probe = click.option("--per-probe", is_flag=True, help="Give the rank of each probe.")
inference = together(
    click.option(
        "--baseline", metavar="NAME", help="Compare each with this one.  [default: all pairs]"
    ),
    click.option(
        "--confidence-level",
        type=float,
        default=0.95,
        metavar="LEVEL",
        help="Of the intervals and findings.  [default: 0.95]",
    ),
    click.option(
        "--gap",
        type=float,
        metavar="G",
        help="Say roughly how many people it takes to show a gap of G, such as 0.01.",
    ),
)
details = click.option(
    "--details", is_flag=True, help="Also print every count, interval and comparison."
)
levels = together(
    click.option(
        "--covariates",
        type=PATH,
        metavar="FILE",
        help="A table of properties of the images or people.",
    ),
    click.option(
        "--by",
        multiple=True,
        metavar="COLUMN",
        help="Break the rates down by this column of it, or of the pairs; repeatable.",
    ),
)
breakdown = together(levels, columns("that table", "subject=who"))
score_columns = columns("a table of scores", "label,-,probe,gallery,score or score=HEADING", True)


def refuse_or_miss(help: str) -> Callable[[Function], Function]:
    return click.option(
        "--failures",
        type=one_of("refuse", "miss"),
        default="refuse",
        help=f"{help}  [default: refuse]",
    )


lacking_pairs = click.option(
    "--failures",
    type=one_of("refuse", "miss", "drop"),
    help="Refuse the listed pairs that a file lacks, store them as failures, or also leave out its "
    "surplus.  [default: refuse]",
)
trials = click.option(
    "--trials",
    type=click.IntRange(1, limits.TRIALS),
    default=10_000,
    metavar="N",
    help="Trials of the permutation test.  [default: 10000]",
)
allow_worse_than_chance = click.option(
    "--allow-worse-than-chance", is_flag=True, help="Accept a matrix that looks reversed."
)
rules = together(
    refuse_or_miss("Refuse missing distances, or count them as the worst."), allow_worse_than_chance
)
style = click.option(
    "--format",
    "style",
    type=one_of("table", "tsv", "csv", "markdown", "latex", "json"),
    help="How to write the results.  [default: by -o's extension, else table]",
)
output_file = click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="Write there, not to standard output."
)
results = together(style, output_file)
direction = together(
    click.option("--distance", is_flag=True, help="In the input, smaller is more alike."),
    click.option("--similarity", is_flag=True, help="In the input, larger is more alike."),
)


def output_folder(help: str) -> Callable[[Function], Function]:
    return click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help=help)


def join_direction(given: dict[str, Any]) -> None:
    """The two flags become `similarity`, which is None if the user gives neither."""
    distance, similarity = given.pop("distance"), given["similarity"]
    if distance and similarity:
        raise UsageError("give --distance or --similarity, not both.")
    given["similarity"] = similarity if distance or similarity else None
