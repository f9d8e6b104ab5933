"""csu-run."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from csueval.cli import options
from csueval.cli.tool import as_flag, flag, log, tool, workers
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.trainings import system_of

if TYPE_CHECKING:
    from csueval.study.steps import Call


@tool("run")
@click.argument("study", metavar="STUDY.toml", type=options.PATH)
@options.output_folder("The folder for the results.")
@click.option(
    "--print",
    "print_only",
    is_flag=True,
    help="Print the equivalent shell commands, and run nothing.",
)
@options.scheduler
@options.jobs
def command(
    study: Path, output: Path, print_only: bool, scheduler: str | None, jobs: int | None
) -> None:
    """Run a whole study, from photographs to the report.

    Only what a changed input, parameter or version affects is done again, so a run that was
    stopped goes on where it was.
    """
    from csueval.formats.study import read_study
    from csueval.study.plan import plan

    if print_only:
        steps = plan(read_study(study), output)
        click.echo("\n".join(shell_command(call) for step in steps for call in step.calls))
    else:
        run_study(study, output, scheduler, jobs)


def run_study(
    study: Path, output: Path, scheduler: str | None = None, jobs: int | None = None
) -> None:
    from csueval.formats.output import write_lines
    from csueval.formats.streams import STANDARD_STREAM, read_text
    from csueval.formats.study import as_key, read_study
    from csueval.study.plan import plan
    from csueval.study.runner import run_steps

    steps = plan(read_study(study), output)
    try:
        run_steps(steps, output, shell_command, workers(jobs), workers(jobs, scheduler))
    except InputError as error:
        message = error.spelled(lambda option: as_key(option) or as_flag(option))
        whose = f"{study} has a step that cannot run: " * isinstance(error, UsageError)
        raise InputError(whose + message) from None
    log.info("")
    write_lines(STANDARD_STREAM, [read_text(output / "results.txt")])
    pages = [str(path) for step in steps for path in step.writes if path.name == "report.html"]
    log.info("\nThe %s %s.", "reports are" if pages[1:] else "report is", ", ".join(pages))


def shell_command(call: "Call") -> str:
    words = [f"csu-{call.tool}"]
    for argument in call.arguments:
        labelled = argument.items() if isinstance(argument, Mapping) else [(None, argument)]
        words += [
            _word(p) if name is None or name == p.stem else f"{system_of(name)}={p}"
            for name, p in labelled
        ]
    for keyword, value in call.options.items():
        words += _option_words(keyword, value)
    return shlex.join(words)


def _option_words(keyword: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = [f"{key}={one}" for key, one in value.items()]
    for one in value if isinstance(value, list) else [value]:
        if not isinstance(one, bool):
            yield from (flag(keyword), _word(one))
        elif one or keyword == "similarity":
            yield as_flag(Option(keyword, str(one)))


def _word(value: object) -> str:
    return f"./{value}" if isinstance(value, Path) and str(value).startswith("-") else str(value)
