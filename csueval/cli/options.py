"""Options that mean the same in every tool."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from csueval.core import limits
from csueval.core.errors import UsageError
from csueval.formats.scores.catalogue import WRITTEN

Declaration = Callable[[Any], Any]
PATH = click.Path(path_type=Path, allow_dash=True, readable=False)


def together(*options: Declaration) -> Declaration:
    def declare(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return declare


def value(names: str, metavar: str, help: str, type: Any = str, **more: Any) -> Declaration:
    """`names` are its flags and, if that differs, its keyword."""
    return click.option(*names.split(), type=type, metavar=metavar, help=help, **more)


def path(names: str, metavar: str, help: str, **more: Any) -> Declaration:
    return value(names, metavar, help, PATH, **more)


def switch(names: str, help: str) -> Declaration:
    return click.option(*names.split(), is_flag=True, help=help)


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


jobs = value("-j --jobs", "N", "Threads.  [default: all cores]", click.IntRange(1, 1024))
scheduler = value(
    "--scheduler", "ADDRESS", "Work on this Dask cluster, which must see the same files."
)
seed = value(
    "--seed", "N", "Seed of random draws.  [default: 0]", click.IntRange(0, 2**63), default=0
)


def parameters_for(help: str) -> Declaration:
    return value(
        "-p --parameter parameters", "KEY=VALUE", help, multiple=True, callback=_key_values
    )


parameters = parameters_for("Set a parameter; 'csueval algorithms' lists them.")
protocol = click.option(
    "--protocol", type=PATH, help="A protocol file, the folder of CSU's FERET lists, or pairs."
)
list_to_permute = path("--list listed", "LIST", "Two or more images of each subject.")
probes = path("--probes", "LIST", "The images to identify; repeat for more sets.", multiple=True)
gallery_and_probes = together(path("--gallery", "LIST", "The known images."), probes)
galleries_and_probes = together(
    path("--gallery", "LIST", "The known images; repeat for more galleries.", multiple=True), probes
)
pairs = value(
    "--pairs",
    "[NAME=]PAIRS",
    "A benchmark's list of pairs, or CFP's folder; repeatable.",
    multiple=True,
    callback=_labelled,
)
templates = path(
    "--templates",
    "FILE",
    "Pool the embeddings into the templates that this lists; repeatable.",
    multiple=True,
)
names = path("--names", "LIST", "The names of the embeddings' rows, in order.")
embeddings = together(names, templates)
to = value(
    "--to", "FORMAT", "The format, if the name does not say; see csu-convert.", one_of(*WRITTEN)
)

subject_folder = value(
    "--subject-folder",
    "N",
    "The folder of each name that is its subject: 1 is the top one, and -1 the file's own.",
    int,
)
identity = together(
    path("--subjects", "LIST", "A list that says who is who; repeatable.", multiple=True),
    subject_folder,
    value(
        "--id-width",
        "N",
        "Leading characters that name the subject, where nothing states it.  "
        "[default: 5, if a number ends there]",
        click.IntRange(1),
    ),
)


def columns(of: str, example: str, or_pairs: bool = False) -> Declaration:
    again = " Give it again for the pairs, as -,probe,gallery,label,fold." if or_pairs else ""
    help = f"What the columns of {of} are, such as {example}.{again}"
    return value("--columns", "ROLES", help, multiple=or_pairs)


matrices = click.argument("matrices", metavar="[NAME=]MATRIX...", nargs=-1, required=True)
rank = value(
    "--rank",
    "N",
    "Count a probe as correct up to this rank.  [default: 1]",
    click.IntRange(1),
    default=1,
)
ranks = together(
    value(
        "--rank",
        "N",
        "Count a probe as correct up to this rank; repeatable.  [default: 1]",
        click.IntRange(1),
        multiple=True,
    ),
    switch("--map", "Also report the mean average precision (mAP)."),
    click.option(
        "--ranked",
        type=one_of("subjects", "images"),
        help="What a rank counts: subjects, each by its nearest image, or images.  "
        "[default: subjects]",
    ),
    value(
        "--gallery-size",
        "N",
        "Also report the mean rate in galleries of only N subjects; repeatable.",
        click.IntRange(2),
        multiple=True,
    ),
)
retrieval = together(
    value(
        "--distractors",
        "[NAME=]FILE",
        "Each algorithm's embeddings of other subjects, to enlarge the gallery; repeatable.",
        multiple=True,
    ),
    value(
        "--exclude-same",
        "COLUMN",
        "Pass over the mates that have their probe's value in this column of --covariates.",
    ),
    click.option(
        "--rules",
        type=one_of("market1501"),
        help="Follow this benchmark's rules, with subjects and cameras from the names.",
    ),
)
per_probe = switch("--per-probe", "Give the rank of each probe.")
inference = together(
    value("--baseline", "NAME", "Compare each algorithm with this one.  [default: all pairs]"),
    value(
        "--confidence-level",
        "LEVEL",
        "Of the confidence intervals and significance tests.  [default: 0.95]",
        float,
        default=0.95,
    ),
    value(
        "--gap",
        "G",
        "Estimate how many subjects it takes to detect a difference of G; 0.01 is one point.",
        float,
    ),
)
decisions = together(
    switch("--mean", "Also give the mean over the lists, with its interval and tests."),
    switch(
        "--select",
        "Choose among checkpoints or settings: give those that cannot be told from the best, and "
        "its lead over --baseline, corrected for the choice.",
    ),
    value(
        "--require",
        "CLAIM",
        "Such as 'fnmr@1e-3<=15%', 'rank@1>=0.9' or 'eer<=1.1*old'; repeatable. The exit status is "
        "3 unless all are met.",
        multiple=True,
    ),
)
details = switch("--details", "Also print the counts, and every comparison with its p-value.")
levels = together(
    path("--covariates", "FILE", "A table of properties of the images or subjects."),
    value(
        "--by",
        "COLUMN",
        "Break the rates down by this column of --covariates or of the pairs; repeatable.",
        multiple=True,
    ),
)
breakdown = together(levels, columns("--covariates", "subject=who"))
score_columns = columns("a table of scores", "label,-,probe,gallery,score or score=HEADING", True)


def refuse_or_miss(help: str) -> Declaration:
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
trials = value(
    "--trials",
    "N",
    "Trials of the permutation test.  [default: 10000]",
    click.IntRange(1, limits.TRIALS),
    default=10_000,
)
allow_worse_than_chance = switch(
    "--allow-worse-than-chance", "Accept a matrix that looks reversed."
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
output_file = path("-o --output", "FILE", "Write there, not to standard output.")
results = together(style, output_file)
direction = together(
    switch("--distance", "In the input, smaller is more alike."),
    switch("--similarity", "In the input, larger is more alike."),
)


def output_folder(help: str) -> Declaration:
    return path("-o --output", "DIR", help, required=True)


def join_direction(given: dict[str, Any]) -> None:
    """The two flags become `similarity`, which is None if the user gives neither."""
    distance, similarity = given.pop("distance"), given["similarity"]
    if distance and similarity:
        raise UsageError("give --distance or --similarity, not both.")
    given["similarity"] = similarity if distance or similarity else None
