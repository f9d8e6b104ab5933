"""csu-run."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from csueval.cli import options
from csueval.cli.tool import TYPED, log, tool, workers
from csueval.core.errors import InputError

if TYPE_CHECKING:
    from csueval.study.plan import Step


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
        click.echo("\n".join(step.command for step in plan(read_study(study), output)))
    else:
        run_study(study, output, scheduler, jobs)


def run_study(
    study: Path, output: Path, scheduler: str | None = None, jobs: int | None = None
) -> None:
    import logging
    from importlib import import_module

    from csueval.formats.output import write_lines
    from csueval.formats.streams import STANDARD_STREAM, read_text
    from csueval.formats.study import read_study
    from csueval.study.plan import plan
    from csueval.study.runner import run_steps

    quiet = not log.isEnabledFor(logging.INFO)

    def execute(step: "Step") -> None:
        program = import_module(f"csueval.cli.{step.tool}").command
        offered = {option.name for option in program.params}
        shared = [
            f"--{name}={value}"
            for name, value in (("scheduler", scheduler), ("jobs", jobs))
            if value and name in offered
        ]
        typed = TYPED.set(step.command)
        try:
            program.main(
                [*step.arguments, *shared, *["-q"] * quiet],
                f"csu-{step.tool}",
                standalone_mode=False,
            )
        except click.UsageError as error:
            raise InputError(
                f"{study} leads to a csu-{step.tool} that cannot run: {error.format_message()}"
            ) from None
        finally:
            TYPED.reset(typed)

    run_steps(plan(read_study(study), output), output, execute, workers(jobs))
    log.info("")
    write_lines(STANDARD_STREAM, [read_text(output / "results.txt")])
    log.info("\nThe report is %s.", output / "report.html")
