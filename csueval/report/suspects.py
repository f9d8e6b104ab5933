"""The errors that all the algorithms share."""

from csueval.core.results import Results
from csueval.report.table import Table, by_set


def suspect_tables(results: Results) -> list[Table]:
    people, pictures = results.comparisons("suspect_people"), results.select("suspect_pictures")
    kinds = (
        (
            "people",
            "Subjects whom every algorithm confuses",
            ["one", "the other", "genuine pairs that they beat"],
            [(r.set, [r.group, r.against, f"{100 * r.number:.1f}%"]) for r in people],
        ),
        (
            "pictures",
            "Images that match none of their mates in any algorithm",
            ["image", "impostors that beat its mates"],
            [(r.set, [r.group, f"{100 * r.number:.1f}%"]) for r in pictures],
        ),
    )
    tables = []
    for kind, title, headings, rows in kinds:
        total = sum(row.number for row in results.select(f"suspect_{kind}_total"))
        note = (
            f"The worst {len(rows)} of {total:,}, at each algorithm's EER. The share is the least "
            "of any algorithm's; where it is large, check the labels."
        )
        if rows:
            tables.append(
                by_set(f"suspect-{kind}", title, headings, rows, len(headings) - 1, [note])
            )
    return tables


def suspect_notes(results: Results) -> list[str]:
    totals = results.select("suspect_people_total", "suspect_pictures_total")
    if totals and not any(r.value for r in totals):
        return ["The algorithms share no error that is gross enough to suspect a label."]
    return []
