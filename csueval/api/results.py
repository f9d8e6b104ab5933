"""Results that print, save and become a data frame."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from csueval.api.given import Data, source
from csueval.core import results as data
from csueval.core.errors import choose
from csueval.core.metric_table import METRICS
from csueval.formats.output import write_lines
from csueval.formats.published import read_published
from csueval.formats.result_files import style_of
from csueval.formats.stored.results import read_results
from csueval.report import text, tidy
from csueval.report.joined import joined_sheet
from csueval.report.numbers import short
from csueval.report.render import RENDERERS

if TYPE_CHECKING:
    import pandas


class Results(data.Results):
    """What an analysis found. It prints as tables in a terminal and in a notebook, and pickles."""

    def to_frame(self, *, curves: bool = False) -> "pandas.DataFrame":
        """A row for each value, with the columns of the tools' TSV.

        Parameters
        ----------
        curves : bool
            Also give a row for each rank or threshold of the curves.

        Examples
        --------
        >>> frame = csueval.rank({"old": old, "new": new}).to_frame()
        >>> frame.query("measure == 'rate'")[["algorithm", "against", "finding"]].values.tolist()
        [['old', '', ''], ['new', '', ''], ['old', 'new', 'new']]
        """
        import pandas

        return pandas.DataFrame(tidy.tidy_rows(self, curves), columns=tidy.COLUMNS)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, under the keys of the tools' JSON.

        Examples
        --------
        >>> csueval.rank({"old": old, "new": new}).to_dict()["comparisons"][0]["finding"]
        'new'
        """
        return text.record(self)

    def summary(self) -> dict[str, float]:
        """Each algorithm's values in one flat dict, for a logger.

        Keys are such as ``net/eer`` and ``net/rank@1``, or ``net/lfw/eer`` among several sets.

        Examples
        --------
        >>> list(csueval.verify({"net": new}, fmrs=[0.01]).summary())
        ['net/eer', 'net/fnmr@0.01', 'net/auc']
        """
        others = "tar", "auc", "fte", "fta", "rate_by_gallery_size"
        rows = self.select(*METRICS, *others) or self.select("mean", "std")
        several = len(data.distinct(rows, "set")) > 1

        def key(row: data.Row) -> str:
            measure = ("rank" if row.measure == "rate" else row.measure) + (
                f"@{short(row.at)}" if row.at else ""
            )
            return "/".join([row.algorithm, *([row.set] if several else []), measure])

        return {key(row): float(row.value) for row in rows if row.value is not None}

    def to_text(
        self,
        style: str = "table",
        *,
        details: bool = False,
        curve: bool = False,
        per_probe: bool = False,
    ) -> str:
        """The results as the tools print them.

        Parameters
        ----------
        style : {"table", "markdown", "latex", "html", "tsv", "csv", "json"}
        details : bool
            Also give the counts, and every comparison with its p-value.
        curve, per_probe : bool
            Give the curves, or the rank of each probe, instead. `verify` and `rank` must have been
            asked for those.

        Examples
        --------
        >>> csueval.rank(new).to_text("latex").splitlines()[0]
        '\\\\begin{table}'
        """
        printed = data.Results(self.rows, [note for note in self.notes if note.kind != "input"])
        return text.as_text(printed, style, text.chosen_view(details, curve, per_probe))

    def save(self, path: Path | str) -> None:
        """Write them in the format that the extension names: .tsv, .csv, .json, .tex, .md or .txt.

        Parameters
        ----------
        path : path
            A .tsv or .csv file holds everything, and `load_results` reads it. Those and a .json
            file record the SHA-256 of each file that was analysed.

        Examples
        --------
        >>> csueval.rank(new).save("table.tex")
        """
        style = style_of(Path(path))
        whole = (
            tidy.whole_table(self, style) if style in tidy.SEPARATORS else text.as_text(self, style)
        )
        write_lines(Path(path), [whole])

    def __repr__(self) -> str:
        return self.to_text().rstrip()

    def _repr_html_(self) -> str:
        return self.to_text("html")


def printable(results: data.Results, inputs: Sequence[data.Note] = ()) -> Results:
    return Results(results.rows, [*results.notes, *inputs])


def load_results(path: Path | str) -> Results:
    """Read results that `Results.save` or a tool wrote as TSV.

    A tool's TSV lacks the notes, and the curves unless they were asked for. `to_dict` then has
    empty lists for those.

    Parameters
    ----------
    path : path

    Examples
    --------
    >>> results = csueval.verify({"old": old, "new": new})
    >>> results.save("errors.tsv")
    >>> csueval.load_results("errors.tsv") == results
    True
    """
    return printable(read_results(Path(path)))


def table(
    results: Mapping[str, Results | Path | str],
    *,
    measures: Sequence[str] = (),
    mean: bool = False,
    published: Data = None,
    style: str = "table",
) -> str:
    """One table of algorithms by benchmarks, as csu-table.

    Parameters
    ----------
    results : dict of Results or paths
        By the name of the benchmark.
    measures : list of str
        Such as ``eer``, ``tar@1e-4``, ``rank@5`` or ``map``. A benchmark that has none of them
        shows its usual ones.
    mean : bool
        Add the mean over the benchmarks that show the same measure.
    published : path or data frame, optional
        Rows to add untested. It has the column ``algorithm``, and one for each benchmark.
    style : {"table", "markdown", "latex", "html"}

    Examples
    --------
    >>> both = {"old": old, "new": new}
    >>> found = {"search": csueval.rank(both), "pairs": csueval.verify(both)}
    >>> csueval.table(found, style="markdown").splitlines()[2]
    '| algorithm | search rank-1 rate (%) | pairs EER (%) |'
    """
    opened = {k: r if isinstance(r, Results) else load_results(r) for k, r in results.items()}
    others = None if published is None else read_published(source(published, "published"))
    sheet = joined_sheet(
        opened, [measures] if isinstance(measures, str) else measures, mean, others
    )
    return RENDERERS[choose(style, RENDERERS, "format")](sheet)
