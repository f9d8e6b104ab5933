"""The comparisons, as marks in other tables and as a table of their own."""

from itertools import groupby
from string import ascii_lowercase

from csueval.core.headlines import headlines, in_tar
from csueval.core.metric_table import METRICS
from csueval.core.results import Results, Row, distinct
from csueval.report.findings import alike, best, companion, people_text
from csueval.report.measures import measure_name
from csueval.report.table import Cell, Table, by_set, interval, level, number, p_value

ONE_TRAINING = "Where a system was trained once, they do not include how much trainings vary."


class Marks:
    """A key for each algorithm, the best figure in bold, and the keys of those that it beats."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.algorithms = distinct(results.select(*METRICS), "algorithm")
        self.shown = any(pair.interval for pair in results.comparisons(*METRICS))
        self.lettered = len(self.algorithms) <= len(ascii_lowercase)

    def key(self, position: int) -> str:
        return ascii_lowercase[position] if self.lettered else str(position + 1)

    @property
    def legend(self) -> list[str]:
        if not self.shown:
            return []
        alpha = 1 - self.results.figure("confidence_level")
        baseline = " (only against the baseline)" if self.results.select("baseline") else ""
        legend = (
            f"Marks name the rows that a figure beats{baseline}: p < {alpha:.3g} over people, with "
            f"Holm's correction{_over_all(self.results)}."
        )
        return [legend]

    def name(self, algorithm: str) -> Cell:
        return Cell(algorithm, key=self.key(self.algorithms.index(algorithm)) if self.shown else "")

    def figure(self, row: Row, text: str, always_bold: bool = False) -> Cell:
        if not (self.shown or always_bold):
            return Cell(text)
        own = [p for p in alike(self.results, row) if row.algorithm in (p.algorithm, p.against)]
        wins = [pair for pair in own if pair.finding == row.algorithm]
        beaten = {name for pair in wins for name in (pair.algorithm, pair.against)} - {
            row.algorithm
        }
        runs = []
        for is_beaten, run in groupby(enumerate(self.algorithms), lambda each: each[1] in beaten):
            keys = [self.key(position) for position, _ in run] if is_beaten else []
            runs += [f"{keys[0]}-{keys[-1]}"] if len(keys) > 3 else keys
        leader = best(self.results.select(row.measure, set=row.set, at=row.at))
        between = "" if self.lettered and all(len(run) == 1 for run in runs) else ","
        # A lead that rests on probes seen in training is none.
        unbeaten = all(pair.finding in ("", row.algorithm) for pair in own)
        leads = row.value == leader.value and unbeaten and bool(wins or not row.seen)
        return Cell(text, leads, between.join(runs))


def _over_all(results: Results) -> str:
    count = results.figure("systems_compared") or 1
    return f" ({count:,} tests)" if count > 1 else ""


def comparison_tables(results: Results) -> list[Table]:
    if not (pairs := results.comparisons(*METRICS)):
        return []
    of_errors = any(pair.metric.lower_is_better for pair in pairs)
    named = len({(p.measure, p.at) for p in pairs}) > 1 or of_errors
    spec = "+.4f" if of_errors else "+.3f"
    margins = results.comparisons(*(f"{measure}_margin" for measure in METRICS))
    tested, rows = not margins or any(pair.interval for pair in pairs), []
    for pair in pairs:
        cells = {"measure": measure_name(pair)} if named else {}
        cells |= {"a": pair.algorithm, "b": pair.against, "better": pair.finding}
        if any(each.of for each in pairs):
            cells["unseen"] = f"{pair.count}/{pair.of}" if pair.of else "all"
        cells |= {"a - b": number(pair.value, spec), "interval": interval(pair, spec)}
        if of_errors:
            ratio = companion(results, pair, "ratio") or Row()
            cells |= {"a / b": number(ratio.value, ".2f"), "its interval": interval(ratio, ".2f")}
        cells |= {"p": p_value(pair.p), "Holm p": p_value(pair.p_holm)}
        if not tested:
            unknown = ("interval", "its interval", "p", "Holm p")
            cells = {k: v for k, v in cells.items() if k not in unknown}
        if margins:
            cells["margin"] = number((companion(results, pair, "margin") or Row()).value, ".1f")
        rows.append((pair.set, list(cells.values())))
    notes = []
    if tested:
        notes.append(
            f"These are {level(results)} intervals, widened by Holm's "
            f"correction{_over_all(results)}. One excludes 0 exactly when there is a finding."
        )
    if tested and len(results.select("trainings")) < len(Marks(results).algorithms):
        notes.append(ONE_TRAINING)
    if margins:
        notes.append(
            "A lead holds unless repeats of people inflate the variance by more than its margin."
        )
    title = "Differences, for other people like these"
    return [by_set("differences", title, list(cells), rows, 3 + named, notes)]


def planning_tables(results: Results) -> list[Table]:
    if not (gap := results.figure("gap")):
        return []
    rows = []
    for pair in results.comparisons(*METRICS):
        needed = companion(results, pair, "people_for_gap")
        if needed and (pair.measure, pair.at) in headlines(results, pair.set):
            names = [measure_name(pair, in_tar(results)), pair.algorithm, pair.against]
            rows.append((pair.set, [*names, f"{needed.people:,}", people_text(needed)]))
    title = f"What it takes to show a gap of {gap:g}, 4 times in 5"
    note = "Take these as the least, for people with as many comparisons each as here."
    headings = ["measure", "a", "b", "people here", "it takes"]
    return [by_set("planning", title, headings, rows, 3, [note])] if rows else []
