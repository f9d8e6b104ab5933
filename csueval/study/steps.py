"""The steps of a study, and how the library carries each out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from csueval.core.workers import Workers

_ONLY_ON_THE_PAGE = ("det_curve", "fmr_band", "fnmr_band", "trial_hits", "hardest_", "suspect_")


@dataclass(frozen=True)
class Call:
    """One tool's run, with its options under the library's keywords."""

    tool: str
    arguments: Sequence[Any]
    options: Mapping[str, Any]

    @classmethod
    def of(cls, tool: str, *arguments: Any, **options: Any) -> "Call":
        return cls(tool, arguments, {k: v for k, v in options.items() if v not in (None, {})})


@dataclass(frozen=True)
class Step:
    """It does what its `calls` would, which depends only on them and the contents of `reads`."""

    calls: Sequence[Call]
    reads: Sequence[Path]
    writes: Sequence[Path]

    def run(self, local: Workers, cluster: Workers, command: str, rerun: bool) -> None:
        """`command` is what the last call's output records of its making. In a `rerun`, the study
        has written that output before."""
        from csueval.study import conversion, distances, listing, preprocessing, tabling, training

        *tables, call = self.calls
        if call.tool == "lists":
            listing.write_lists(*call.arguments, **call.options)
        elif call.tool == "eyes":
            from csueval.study.eye_finding import find_eyes

            find_eyes(*call.arguments, **call.options, workers=cluster)
        elif call.tool == "preprocess":
            preprocessing.preprocess(*call.arguments, **call.options, workers=cluster, rerun=rerun)
        elif call.tool == "train":
            training.write_trained(*call.arguments, **call.options, workers=local, command=command)
        elif call.tool == "distances":
            distances.write_distances(
                *call.arguments, **call.options, workers=cluster, command=command
            )
        elif call.tool == "convert":
            conversion.convert(*call.arguments, **call.options, command=command)
        elif call.tool == "table":
            for each in self.calls:
                tabling.write_table(*each.arguments, **each.options)
        else:
            _analyse(call, tables, local, command)


def _analyse(report: Call, tables: list[Call], workers: Workers, command: str) -> None:
    """One analysis serves the page and the tables."""
    from csueval.formats.output import write_lines
    from csueval.report.text import as_text, style_of
    from csueval.study.analysis import Analysis
    from csueval.study.reporting import write_report

    options = dict(report.options)
    of_page = ("output", "images", "figures", "rank", "trials", "seed")
    settings = {key: options.pop(key) for key in of_page if key in options}
    settings["points"] = {k: options.pop(k) for k in ("fmrs", "fars", "priors") if k in options}
    analysis = Analysis.open(*report.arguments, **options, workers=workers)
    rates, errors = write_report(analysis, command=command, **settings)
    for table in tables:
        results = errors if table.tool == "verify" or not rates.rows else rates
        path = table.options["output"]
        results = replace(
            results, rows=[r for r in results.rows if not r.measure.startswith(_ONLY_ON_THE_PAGE)]
        )
        write_lines(path, [as_text(results, style_of(path))])


def code_of(kind: type) -> list[Path]:
    """The files of another package's algorithm. Ours are part of every step's version."""
    from csueval.study.plug_ins import plug_in_files

    return [] if kind.__module__.partition(".")[0] == "csueval" else plug_in_files(kind)
