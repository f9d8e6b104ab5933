"""The steps of a study, and how the library carries each out."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from csueval.core.errors import Option, options_spelled
from csueval.core.options import SETTINGS, Options, as_flag, flag
from csueval.core.results import FOR_PLOTS, Results
from csueval.core.trainings import system_of
from csueval.core.workers import Workers

_DIRECTION = "similarity = {} under [report]"  # of the development sets, or of a threshold


@dataclass(frozen=True)
class Call:
    """One tool's run, with its options under the library's keywords."""

    tool: str
    arguments: Sequence[Any]
    options: Mapping[str, Any]

    @classmethod
    def of(cls, tool: str, *arguments: Any, **options: Any) -> "Call":
        return cls(tool, arguments, {k: v for k, v in options.items() if v not in (None, {})})

    @property
    def command(self) -> str:
        """For the shell."""
        words = [f"csu-{self.tool}"]
        for argument in self.arguments:
            labelled = argument.items() if isinstance(argument, Mapping) else [(None, argument)]
            words += [_word((None if n == getattr(p, "stem", n) else n, p)) for n, p in labelled]
        for keyword, value in self.options.items():
            each = value.items() if isinstance(value, Mapping) else value
            for one in each if isinstance(value, Mapping | list | tuple) else [value]:
                if not isinstance(one, bool):
                    words += [flag(keyword), _word(one)]
                elif one or keyword == "similarity":
                    words.append(as_flag(Option(keyword, str(one))))
        return shlex.join(words)


def _word(value: object) -> str:
    """A tuple is a label, or None, and what it labels."""
    if isinstance(value, tuple):
        return _word(value[1]) if value[0] is None else f"{system_of(value[0])}={value[1]}"
    return f"./{value}" if isinstance(value, Path) and str(value).startswith("-") else str(value)


@dataclass(frozen=True)
class Step:
    """It does what its `calls` would, which depends only on them and the contents of `reads`."""

    calls: Sequence[Call]
    reads: Sequence[Path]
    writes: Sequence[Path]

    def run(self, local: Workers, cluster: Workers, rerun: bool) -> None:
        """In a `rerun`, the study has written this output before."""
        from csueval.tools import conversion, distances, listing, preprocessing, tabling, training

        *tables, call = self.calls
        command = call.command
        if call.tool == "lists":
            listing.write_lists(*call.arguments, **call.options)
        elif call.tool == "eyes":
            from csueval.tools.eye_finding import find_eyes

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
            _analyse(call, tables, local)


def _analyse(report: Call, tables: list[Call], workers: Workers) -> None:
    """One analysis serves the page and the tables."""
    from csueval.formats.checksums import named_beside
    from csueval.formats.output import write_lines
    from csueval.formats.result_files import style_of
    from csueval.report.text import as_asked
    from csueval.tools.analysis import analyse, open_inputs, paths_in
    from csueval.tools.reporting import write_report

    def parted(call: Call) -> tuple[Options, dict[str, Any]]:
        settings = {key: value for key, value in call.options.items() if key in SETTINGS}
        return Options(**settings), {k: v for k, v in call.options.items() if k not in settings}

    (systems,), (options, page) = report.arguments, parted(report)
    with options_spelled(
        lambda o: _DIRECTION.format(o.value).lower() if o.name == "similarity" else str(o)
    ):
        found = write_report(systems, options, **page, command=report.command, workers=workers)
    read = [note for note in next(iter(found.values())).notes if note.kind == "input"]
    for table in tables:
        options, path = parted(table)[0], table.options["output"]
        if table.tool not in found:  # The matrices show what the lists could not, such as copies.
            found[table.tool] = analyse(table.tool, open_inputs(systems, options), options)
        results = found[table.tool]
        unused = {*paths_in(report.options)} - {*paths_in(table.options)}
        notes = [note for note in results.notes if note.kind != "input"]
        own = (note for note in read if Path(note.text.partition("  ")[2]) not in unused)
        notes += named_beside(path, own)
        rows = [row for row in results.rows if not row.measure.startswith(FOR_PLOTS)]
        write_lines(path, [as_asked(Results(rows, notes), style_of(path), options)])


def code_of(kind: type) -> list[Path]:
    """The files of another package's algorithm. Ours are part of every step's version."""
    from csueval.study.plug_ins import plug_in_files

    return [] if kind.__module__.partition(".")[0] == "csueval" else plug_in_files(kind)
