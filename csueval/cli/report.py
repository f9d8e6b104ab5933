"""csu-report."""

from typing import Any

from csueval.cli import options, verifying
from csueval.cli.tool import command_line, exit_if_unmet, log, tool, workers


@tool("report")
@verifying.systems
@options.protocol
@options.list_to_permute
@options.galleries_and_probes
@options.pairs
@options.embeddings
@verifying.score_lists
@options.direction
@verifying.operating_points
@verifying.calibration
@options.identity
@options.path("-o --output", "FILE.html", "The report.", required=True)
@options.path("--figures", "DIR", "Also write each plot there: PDF, SVG, and its points as CSV.")
@options.value("--title", "TEXT", "The report's title.  [default: from the algorithms' labels]")
@options.path("--images", "DIR", "Show the hardest probes, from this folder.")
@options.switch("--no-permutation", "Leave out the protocol's permutation test.")
@options.trials
@options.seed
@options.ranks
@options.retrieval
@options.per_probe
@verifying.suspects
@options.inference
@options.decisions
@options.levels
@options.columns("--covariates or of the scores", "subject=who", True)
@verifying.rules
@options.scheduler
@options.jobs
def command(**given: Any) -> None:
    """Write one self-contained HTML page with the conclusion, tables and plots.

    It takes the scores, lists and options of csu-rank, csu-permute and csu-verify. Closed-set
    searches get ranks and error rates, and all else error rates alone. It shows no faces without
    --images.
    """
    from csueval.cli.analysis import systems_and_options
    from csueval.tools.reporting import write_report

    page = {
        key: given.pop(key) for key in ("output", "figures", "images", "no_permutation", "title")
    }
    threads = workers(given["jobs"])
    found = write_report(
        *systems_and_options(**given), **page, command=command_line(), workers=threads
    )
    log.info("Wrote %s.", page["output"])
    exit_if_unmet(sum(len(each.unmet) for each in found.values()))
