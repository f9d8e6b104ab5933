"""csu-run."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from csueval.cli import options
from csueval.cli.tool import exit_if_unmet, log, tool, workers
from csueval.core.errors import UsageError, options_spelled
from csueval.core.options import as_flag, flag

if TYPE_CHECKING:
    from csueval.formats.study import Study


@tool("run")
@click.argument("study", metavar="STUDY.toml|PHOTOS", type=options.PATH)
@options.output_folder("The folder for the results.")
@options.switch("--print print_only", "Print the equivalent shell commands, and run nothing.")
@options.parameters_for("With PHOTOS: add a network, with this parameter of onnx, as model=sface.")
@options.path("--eye-model", "FILE", "With PHOTOS: YuNet's ONNX file.  [default: download it once]")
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

    PHOTOS is a folder with a subfolder for each subject, or a .csv or .tsv table with the columns
    image and subject. A study of it is written first. Only what a changed input, parameter or
    version affects is done again, so a run that was stopped goes on where it was.
    """
    from csueval.formats.study import read_study
    from csueval.study.plan import plan
    from csueval.study.runner import unmet_requirements

    given = [flag(key) for key, value in for_photos.items() if value not in (None, {})]
    is_table = study.suffix.lower() in (".csv", ".tsv") and not study.is_dir()
    of_photos = is_table or study.is_dir()
    if is_table and for_photos["subject_folder"] is not None:
        raise UsageError(f"{study} says who is who. Leave out --subject-folder.")
    if of_photos and print_only:
        raise UsageError("--print is for a study file. Leave it out.")
    if given and not of_photos:
        raise UsageError(f"{given[0]} is for a folder of photographs. Say it in {study} instead.")
    if of_photos:
        from csueval.study.from_folder import lay_out_study

        with options_spelled(lambda o: "--eye-model FILE" if o.tool == "eyes" else as_flag(o)):
            opened = lay_out_study(study, output, **for_photos)
    else:
        opened = read_study(study)
    if print_only:
        click.echo("\n".join(call.command for step in plan(opened, output) for call in step.calls))
    else:
        pages = list(map(str, run_and_print(opened, output, scheduler, jobs)))
        log.info("\nThe %s %s.", "reports are" if pages[1:] else "report is", ", ".join(pages))
        exit_if_unmet(unmet_requirements(opened, output))


def run_and_print(
    study: "Study", output: Path, scheduler: str | None = None, jobs: int | None = None
) -> list[Path]:
    """Returns the reports."""
    from csueval.formats.output import write_lines
    from csueval.formats.text.streams import STANDARD_STREAM, read_text
    from csueval.study.runner import run_study

    pages = run_study(study, output, workers(jobs), workers(jobs, scheduler))
    log.info("")
    write_lines(STANDARD_STREAM, [read_text(output / "results.txt")])
    return pages
