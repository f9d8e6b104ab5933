"""The requirements' table, and their verdicts in words."""

from dataclasses import replace

from csueval.core.claims import MET, NOT_MET, Claim
from csueval.core.errors import counted
from csueval.core.metric_table import METRICS
from csueval.core.results import Results, Row, distinct, families
from csueval.report.comparisons import roughly
from csueval.report.measures import measure_name
from csueval.report.numbers import (
    is_false_match_rate,
    listed,
    notation,
    ratio_cell,
    target,
)
from csueval.report.table import Cell, Heading, Table, by_set

_FEW = 3  # that a sentence names


def requirement_tables(results: Results) -> list[Table]:
    if not (found := results.select("requirement")):
        return []
    planned = any(row.people for row in found)
    rows: list[tuple[str, list[Cell | str]]] = []
    for row in (row for own in families(found, "algorithm") for row in own):
        words, value = _described(results, row)
        words = words.replace("the development", "dev.")
        cells: list[Cell | str] = [row.algorithm, words, Cell(row.finding, bold=True), value]
        rows.append((row.set, cells + [roughly(row.people) if row.people else ""] * planned))
    headings: list[Heading] = ["algorithm", "requirement", "verdict", "measured"]
    headings += [("subjects", "needed")] * planned
    levels = (f"{100 * each:g}%" for each in distinct(found, "confidence") if each)
    note = (
        "A requirement is met if the whole interval is within its limit, not met if all of it is "
        "beyond, and otherwise undecided."
    )
    note += " Subjects needed: about how many would settle it, if the value is true." * planned
    title = f"Requirements, with {' or '.join(levels) or 'no'} confidence intervals"
    return [by_set("requirements", title, headings, rows, 3, [note])]


def requirement_paragraphs(results: Results) -> list[str]:
    if not (each := families(results.select("requirement"), "algorithm")):
        return []
    sentences, count = [], len(distinct(results.select("requirement"), "group"))
    which = {1: "the requirement", 2: "both requirements"}.get(count, f"all {count} requirements")
    if any(len(distinct(own, "group")) < count for own in each):
        which = "the requirements that apply"
    if passing := [own[0].algorithm for own in each if all(r.finding == MET for r in own)]:
        sentences.append(f"{listed(passing)} {'meet' if passing[1:] else 'meets'} {which}.")
    unmet = sorted(results.unmet, key=lambda row: row.finding != NOT_MET)
    sentences += [_about(results, row) for row in unmet[:_FEW]]
    if unmet[_FEW:]:
        sentences.append(f"The table has {counted(len(unmet) - _FEW, 'more such verdict')}.")
    return [" ".join(sentences)]


def _about(results: Results, row: Row) -> str:
    words, value = _described(results, row)
    words = f"“{words}”" + (
        f" on {row.set}" if distinct(results.select("requirement"), "set")[1:] else ""
    )
    if row.interval and value.text:
        bounds = value.interval.strip("[]").replace(", ", " to ")
        words += f" ({value.text}, {100 * (row.confidence or 0):g}% CI {bounds})"
    if row.finding == NOT_MET:
        return f"{row.algorithm} does not meet {words}."
    why = "these data are too few"
    if results.figure("people_known") == 0:
        why = "the subjects are not known"
    elif row.seen or not row.interval:
        why = "some of the subjects were in training or development"
    elif row.people:
        why = f"it would take about {roughly(row.people)} subjects"
    elif results.select("trainings"):
        why = "it would take more runs, or more subjects"
    return f"Whether {row.algorithm} meets {words} is undecided: {why}."


def _described(results: Results, row: Row) -> tuple[str, Cell]:
    """The claim in words, and the value that it is about."""
    claim = Claim.of(row.group)
    measured = results.values_for(claim)[0]
    plain = replace(measured, measure=measured.measure.removeprefix("completed_"))
    name = measure_name(plain, claim.as_tar) if plain.measure in METRICS else plain.measure.upper()
    if claim.name in ("tar", "far", "frr"):
        name = f"{claim.name.upper()} {name.partition(' ')[2]}"
    name = name if plain.measure == measured.measure else f"completed {name}"
    name += " ≤ " if claim.at_most else " ≥ "
    if claim.reference:
        return f"{name}{claim.limit:g} times {claim.reference}'s", ratio_cell(row)
    written = notation(results, measured)
    limit = f"{100 * claim.limit:.10g}%" if written.kind == "percent" else f"{claim.limit:g}"
    limit = target(claim.limit) if is_false_match_rate(measured.measure) else limit
    # Enough digits to show on which side of the limit each end lies.
    written = written.telling_apart(claim.limit, row.interval or ())
    return name + limit, Cell(written.in_words(row.number), written.interval(row))
