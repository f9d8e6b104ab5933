"""The report, and whole studies."""

from pathlib import Path
from typing import Any

from csueval.api.given import Several, systems_and_options
from csueval.core.protocol import Protocol
from csueval.core.workers import Workers


def write_report(
    matrices: Several,
    output: Path | str,
    protocol: Protocol | Path | str | None = None,
    *,
    images: Path | str | None = None,
    figures: Path | str | None = None,
    no_permutation: bool = False,
    **options: Any,
) -> None:
    """Write one self-contained HTML page with the findings, tables and figures, as csu-report.

    Parameters
    ----------
    matrices, protocol, options
        As for `rank`, `permute` and `verify`. The list to permute is `listed`.
    output : path
    images : path, optional
        Show the hardest probes, from this folder.
    figures : path, optional
        Also write each figure into this folder, as PDF and SVG.
    no_permutation : bool
        Leave out the protocol's permutation test.

    Examples
    --------
    >>> csueval.write_report({"old": old, "new": new}, "report.html", fmrs=[0.01])
    """
    from csueval.tools import reporting

    systems, given = systems_and_options(matrices, protocol=protocol, **options)
    reporting.write_report(
        systems,
        given,
        Path(output),
        images=Path(images) if images else None,
        figures=Path(figures) if figures else None,
        no_permutation=no_permutation,
        workers=Workers(given.jobs),
    )


def run_study(study: Path | str, output: Path | str, *, jobs: int | None = None) -> list[Path]:
    """Run a study file, as csu-run. Returns the paths of its reports.

    Parameters
    ----------
    study, output : path
        The TOML file, and the folder for the results.
    jobs : int, optional

    Examples
    --------
    >>> csueval.save(new, "new.h5")
    >>> _ = open("study.toml", "w").write("matrices.new = 'new.h5'")
    >>> [page.name for page in csueval.run_study("study.toml", "results")]
    ['report.html']
    """
    from csueval.formats.study import read_study
    from csueval.study import runner

    return runner.run_study(read_study(Path(study)), Path(output), Workers(jobs), Workers(jobs))
