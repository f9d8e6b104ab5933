"""The choice of the best among many, as a table and in words."""

from dataclasses import replace

from csueval.core.headlines import in_tar
from csueval.core.results import MEAN, Results, Row
from csueval.report.measures import as_shown, measure_name, on_set
from csueval.report.numbers import level, listed, notation
from csueval.report.table import Cell, Heading, Table, by_set, is_named

_NAMED = 6


def contenders(results: Results, chosen: Row) -> list[str]:
    """The best first."""
    return [row.algorithm for row in results.select("contender", set=chosen.set)]


def lead(results: Results, chosen: Row) -> Row | None:
    """Over the baseline, as a comparison on the measure that chose."""
    found = results.comparisons("selected_lead", set=chosen.set)
    return replace(found[0], measure=chosen.group) if found else None


def selection_tables(results: Results) -> list[Table]:
    rows: list[tuple[str, list[Cell | str]]] = []
    for chosen in (row for row in results.select("selected") if row.algorithm):
        cells: list[Cell | str] = [_measure(results, chosen), chosen.algorithm]
        cells.append(f"{chosen.count} of {chosen.of}")
        if pair := lead(results, chosen):
            value, *ends = _signed(results, pair)
            cells.append(Cell(value, f"[{', '.join(ends)}]"))
        rows.append((chosen.set, cells))
    headings: list[Heading] = ["measure", "best", "contenders"]
    note = "Contenders: those that could truly be the best."
    for baseline in results.select("baseline"):
        headings.append((f"best − {baseline.algorithm},", "corrected"))
        note += (
            " The best of many is partly lucky. The corrected difference and its interval take "
            "that luck out, which the other tables and plots do not."
        )
    return (
        [by_set("selection", "The choice of the best", headings, rows, 2, [note])] if rows else []
    )


def selection_sentences(results: Results) -> list[str]:
    """Of the mean alone, if there is one."""
    chosen = results.select("selected", **({"set": MEAN} if results.averaged else {}))
    return [_about(results, row) for row in chosen]


def _about(results: Results, chosen: Row) -> str:
    where = f" {on_set(chosen.set)}" if is_named(chosen.set) else ""
    if not chosen.algorithm:
        return (
            f"No best can be chosen{where}: that needs known subjects, and some that no algorithm "
            "had in training."
        )
    text = f"Of {chosen.of} candidates, {chosen.algorithm} is best in "
    text += _measure(results, chosen) + where
    others = [name for name in contenders(results, chosen) if name != chosen.algorithm]
    if not others:
        text += ", and all the others are ruled out."
    else:
        named = others[:_NAMED] + ([f"{len(others) - _NAMED} more"] if others[_NAMED:] else [])
        whom = "any other" if chosen.count == chosen.of else listed(named, "or")
        text += f", but it cannot be told from {whom}."
    if not (pair := lead(results, chosen)):
        return text
    verdicts = {pair.algorithm: "significantly better", pair.against: "significantly worse"}
    value, low, high = _signed(results, pair)
    unit = " points" if notation(results, pair).kind == "percent" else ""
    return (
        f"{text} Allowing for that choice, it is "
        f"{verdicts.get(pair.finding, 'not significantly better')} than {pair.against} (corrected "
        f"difference {value}{unit}, {level(results)} CI {low} to {high})."
    )


def _measure(results: Results, chosen: Row) -> str:
    return measure_name(replace(chosen, measure=chosen.group), in_tar(results))


def _signed(results: Results, pair: Row) -> list[str]:
    shown = as_shown(results, pair)
    return notation(results, pair).signed(shown.number, *shown.interval or ())
