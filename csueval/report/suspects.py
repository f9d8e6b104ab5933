"""The errors that all the systems share."""

from csueval.core.results import Results
from csueval.report.table import Table, by_set


def suspect_tables(results: Results) -> list[Table]:
    people, pictures = results.comparisons("suspect_people"), results.select("suspect_pictures")
    kinds = (
        (
            "people",
            "People whom every system confuses",
            ["one", "the other", "genuine pairs that they beat"],
            [(r.set, [r.group, r.against, f"{100 * r.number:.1f}%"]) for r in people],
        ),
        (
            "pictures",
            "Pictures that match none of their mates in any system",
            ["picture", "impostors that beat its mates"],
            [(r.set, [r.group, f"{100 * r.number:.1f}%"]) for r in pictures],
        ),
    )
    tables = []
    for kind, title, headings, rows in kinds:
        total = sum(row.number for row in results.select(f"suspect_{kind}_total"))
        note = (
            f"The worst {len(rows)} of {total:,}, at each system's EER. The share is the least of "
            "any system's; where it is large, check the labels."
        )
        if rows:
            tables.append(
                by_set(f"suspect-{kind}", title, headings, rows, len(headings) - 1, [note])
            )
    return tables


def suspect_notes(results: Results) -> list[str]:
    totals = results.select("suspect_people_total", "suspect_pictures_total")
    if totals and not any(r.value for r in totals):
        return ["The systems share no error that is gross enough to suspect a label."]
    return []
