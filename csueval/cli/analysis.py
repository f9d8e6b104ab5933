"""From a command's options to an analysis, and from its results to the user."""

from pathlib import Path
from typing import Any

from csueval.cli.options import join_direction
from csueval.cli.tool import exit_if_unmet, log, workers
from csueval.core.errors import UsageError
from csueval.core.options import Options
from csueval.core.results import Results
from csueval.formats.checksums import input_notes, named_beside
from csueval.formats.labels import label_systems, split_label
from csueval.formats.output import protect_inputs, require_writable, write_lines
from csueval.formats.result_files import style_of
from csueval.formats.text.streams import STANDARD_STREAM
from csueval.report.caveats import inputs as inputs_read
from csueval.report.text import as_asked, chosen_view, sheet
from csueval.tools.analysis import analyse, open_inputs


def systems_and_options(matrices: tuple[str, ...], **given: Any) -> tuple[dict[str, Path], Options]:
    for key in given.keys() & {"dev", "distractors"}:
        given[key] = list(map(split_label, given[key]))
    if "scores" in given:
        join_direction(given)
        given |= {key: label_systems(given[key]) for key in ("scores", "genuine")}
        if not (matrices or given["scores"] or given["genuine"]):
            raise UsageError("give matrices, or --scores, or both --genuine and --impostor.")
    return label_systems(matrices), Options(**given)


def print_analysis(
    kind: str, style: str | None = None, output: Path | None = None, **given: Any
) -> None:
    systems, options = systems_and_options(**given)
    chosen_view(options.details, options.curve, options.per_probe)
    style, output = style_of(output, style), output or STANDARD_STREAM
    require_writable(output)
    inputs = open_inputs(systems, options, workers(options.jobs))
    protect_inputs(output, inputs.files)
    results = analyse(kind, inputs, options, workers(options.jobs))
    if output != STANDARD_STREAM and style in ("json", "tsv", "csv"):
        results += Results(
            [], named_beside(output, input_notes(inputs.files, workers(options.jobs)))
        )
    write_lines(output, [as_asked(results, style, options)])
    if output != STANDARD_STREAM:
        log.info("Wrote %s.", output)
    if style in ("tsv", "csv", "latex"):  # They have no place for these.
        shown = sheet(results)
        for line in (
            shown.tested,
            *inputs_read(results),
            *(shown.caveats if style != "latex" else ()),
        ):
            log.info("%s", line)
    exit_if_unmet(len(results.unmet))
