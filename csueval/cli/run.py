"""csu-run."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from csueval.cli import options
from csueval.cli.tool import as_flag, flag, log, tool, workers
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.trainings import system_of

if TYPE_CHECKING:
    from csueval.formats.study import Study
    from csueval.study.steps import Call


@tool("run")
@click.argument("study", metavar="STUDY.toml|PHOTOS", type=options.PATH)
@options.output_folder("The folder for the results.")
@click.option(
    "--print",
    "print_only",
    is_flag=True,
    help="Print the equivalent shell commands, and run nothing.",
)
@options.parameters_for("With PHOTOS: add a network, with this parameter of onnx, as model=sface.")
@click.option(
    "--eye-model",
    type=options.PATH,
    metavar="FILE",
    help="With PHOTOS: YuNet's ONNX file.  [default: download it once]",
)
@options.subject_folder
@options.scheduler
@options.jobs
def command(
    study: Path,
    output: Path,
    print_only: bool,
    scheduler: str | None,
    jobs: int | None,
    **for_photos: Any,
) -> None:
    """Run a whole study, from photographs to the report.

    PHOTOS is a folder with a subfolder for each person, for which a study is written first. Only
    what a changed input, parameter or version affects is done again, so a run that was stopped
    goes on where it was.
    """
    from csueval.formats.study import read_study
    from csueval.study.plan import plan

    given = [flag(key) for key, value in for_photos.items() if value not in (None, {})]
    if study.is_dir() and print_only:
        raise UsageError("--print is for a study file. Leave it out.")
    if given and not study.is_dir():
        raise UsageError(f"{given[0]} is for a folder of photographs. Say it in {study} instead.")
    if study.is_dir():
        from csueval.study.from_folder import lay_out_study

        with _options_spelled(lambda o: "--eye-model FILE" if o.tool == "eyes" else as_flag(o)):
            opened = lay_out_study(study, output, **for_photos)
    else:
        opened = read_study(study)
    if print_only:
        with _options_spelled(_as_in_a_study):
            steps = plan(opened, output)
        click.echo("\n".join(shell_command(call) for step in steps for call in step.calls))
    else:
        run_study(opened, output, scheduler, jobs)


def run_study(
    study: "Study", output: Path, scheduler: str | None = None, jobs: int | None = None
) -> None:
    from csueval.formats.output import write_lines
    from csueval.formats.streams import STANDARD_STREAM, read_text
    from csueval.study.plan import plan
    from csueval.study.runner import run_steps

    with _options_spelled(_as_in_a_study):
        steps = plan(study, output)
        try:
            run_steps(steps, output, shell_command, workers(jobs), workers(jobs, scheduler))
        except UsageError as error:
            raise InputError(f"{study.path} has a step that cannot run: {error.args[0]}") from None
    log.info("")
    write_lines(STANDARD_STREAM, [read_text(output / "results.txt")])
    pages = [str(path) for step in steps for path in step.writes if path.name == "report.html"]
    log.info("\nThe %s %s.", "reports are" if pages[1:] else "report is", ", ".join(pages))


@contextmanager
def _options_spelled(spell: Callable[[Option], str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(error.spelled(spell)) from None


def _as_in_a_study(option: Option) -> str:
    from csueval.formats.study import as_key

    return as_key(option) or as_flag(option)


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
