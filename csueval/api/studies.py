"""The report, and whole studies."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from csueval.api.given import Several, systems_and_options
from csueval.core.options import SETTINGS, Options
from csueval.core.protocol import Protocol
from csueval.core.trainings import system_of
from csueval.core.workers import Workers


def write_report(
    matrices: Several,
    output: Path | str,
    protocol: Protocol | Path | str | None = None,
    *,
    images: Path | str | None = None,
    figures: Path | str | None = None,
    no_permutation: bool = False,
    title: str | None = None,
    **options: Any,
) -> None:
    """Write one self-contained HTML page with the conclusion, tables and plots, as csu-report.

    Parameters
    ----------
    matrices, protocol, options
        As for `rank`, `permute` and `verify`. The list to permute is `listed`.
    output : path
    images : path, optional
        Show the hardest probes, from this folder.
    figures : path, optional
        Also write each plot into this folder: PDF, SVG, and its points as CSV.
    no_permutation : bool
        Leave out the protocol's permutation test.
    title : str, optional
        The page's heading. By default it is made from the algorithms' labels.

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
        title=title,
        command=_as_call(systems, given),
        workers=Workers(given.jobs),
    )


def _as_call(systems: Mapping[str, object], options: Options) -> str:
    """For the report's record: the labels and the settings. Its inputs are listed apart."""
    given = options.given()
    plain = (f"{k}={v!r}" for k, v in given.items() if SETTINGS[k].metadata["kind"] is not Path)
    data = (f"{key}=…" for key in given if SETTINGS[key].metadata["kind"] is Path)
    labels = ", ".join(f"{label!r}: …" for label in dict.fromkeys(map(system_of, systems)))
    return f"csueval.write_report({', '.join([f'{{{labels}}}', '…', *data, *plain])})"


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
