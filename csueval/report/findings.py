"""What may be concluded from the comparisons, in words and as marks in tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_lowercase

from csueval.core.errors import counted
from csueval.report.table import INTERVAL, PROBE_SET, Cell, Column, Table, interval, label, number
from csueval.stats.contrast import Comparison

TEST = "two-sided sign-flip test over subjects"


def sentence(pair: Comparison) -> str:
    low, high = (100 * bound for bound in pair.interval)
    if pair.winner:
        loser, least, most = (pair.b, low, high) if pair.winner == pair.a else (pair.a, -high, -low)
        by = f"{least:.1f} to {most:.1f}" if least >= 0.05 else f"up to {most:.1f}"
        return f"{pair.probe_set}: {pair.winner} is better than {loser}, by {by} points."
    leads = [(name, gap) for name, gap in ((pair.a, high), (pair.b, -low)) if gap > 0]
    hidden = ", or ".join(f"{gap:.1f} points for {name}" for name, gap in leads)
    return (
        f"{pair.probe_set}: No finding between {pair.a} and {pair.b}. The data could hide a lead "
        f"of up to {hidden}."
    )


def family(comparisons: Sequence[Comparison]) -> str:
    each = len(comparisons) // len({pair.probe_set for pair in comparisons})
    return f"Holm's correction over the {counted(each, 'comparison')} on each probe set"


def p_cell(p: float | None) -> Cell:
    return number(p, ".4f") if p is None or p >= 1e-4 else Cell("<0.0001", [p])


def comparison_table(comparisons: Sequence[Comparison]) -> Table:
    rows = [
        [
            *map(label, (pair.probe_set, pair.a, pair.b)),
            number(pair.difference, "+.3f"),
            interval(pair.interval, "+.3f"),
            p_cell(pair.p_value),
            p_cell(pair.p_holm),
        ]
        for pair in comparisons
    ]
    columns = [
        PROBE_SET,
        Column("a", words=True),
        Column("b", words=True),
        Column("a - b", ["difference"]),
        INTERVAL,
        Column("p", ["p_value"]),
        Column("Holm p", ["p_holm"]),
    ]
    note = (
        f"The p-values are from a {TEST}. A finding needs p at most 0.05 after "
        f"{family(comparisons)}; "
        "the intervals are not corrected. No finding does not mean equal."
    )
    return Table(
        "Differences, for other people like these",
        columns,
        rows,
        [note],
        list(map(sentence, comparisons)),
    )


class Marks:
    """Letters for the algorithms, the best in bold, and superscripts for significant wins."""

    def __init__(
        self, rates: Mapping[tuple[str, str], float], comparisons: Sequence[Comparison]
    ) -> None:
        """`rates` is keyed by algorithm and probe set."""
        self.rates, self.comparisons = rates, comparisons
        algorithms = list(dict.fromkeys(algorithm for algorithm, _ in rates))
        few = len(algorithms) <= len(ascii_lowercase)
        self.letters = {
            name: ascii_lowercase[i] if few else str(i + 1) for i, name in enumerate(algorithms)
        }
        self._between = "" if few else ","

    @property
    def legend(self) -> str:
        if not self.comparisons:
            return ""
        return (
            "The best rate is in bold. Superscripts name the rows that a rate beats, at p at most "
            "0.05 "
            f"in a {TEST} with {family(self.comparisons)}."
        )

    def name(self, algorithm: str) -> Cell:
        return replace(label(algorithm), letter=self.letters[algorithm] if self.comparisons else "")

    def rate(self, cell: Cell, algorithm: str, probe_set: str) -> Cell:
        if not self.comparisons:
            return cell
        best = max(rate for (_, name), rate in self.rates.items() if name == probe_set)
        wins = [
            pair
            for pair in self.comparisons
            if (pair.probe_set, pair.winner) == (probe_set, algorithm)
        ]
        beaten = [
            letter
            for name, letter in self.letters.items()
            if name != algorithm and any(name in (p.a, p.b) for p in wins)
        ]
        return replace(
            cell,
            bold=self.rates[algorithm, probe_set] == best,
            superscript=self._between.join(beaten),
        )
