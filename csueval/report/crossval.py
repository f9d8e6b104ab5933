"""What csu-crossval prints."""

from dataclasses import asdict
from typing import Any

from csueval.analysis.crossval import CrossValidation
from csueval.core.errors import counted
from csueval.report.caveats import training_notes
from csueval.report.table import ALGORITHM, Column, Table, count, label, number


def crossval_tables(validated: CrossValidation) -> list[Table]:
    results = validated.results
    notes = [f"{validated.images:,} images; seed {validated.seed}. Ties count against the image."]
    if validated.unmated:
        notes.append(
            f"In the mean run, {validated.unmated:g} images had no mate outside their fold. They "
            "are misses."
        )
    notes += training_notes(
        [(r.algorithm, "the list", r.in_training, validated.images) for r in results]
    )
    if failed := [f"{r.algorithm} {r.failures:,}" for r in results if r.failures]:
        notes.append(f"Missing comparisons, counted as the worst: {', '.join(failed)}.")
    title = (
        f"{validated.k}-nearest-neighbour rates over {counted(validated.runs, 'run')} of "
        f"{validated.folds}-fold cross-validation"
    )
    rows = [[label(r.algorithm), number(r.mean), number(r.std), count(r.ties)] for r in results]
    return [Table(title, [ALGORITHM, *map(Column, ("mean", "std", "ties"))], rows, notes)]


def crossval_record(validated: CrossValidation) -> dict[str, Any]:
    record = asdict(validated)
    for row in record["results"]:
        row["rates"] = row["rates"].tolist()
    return record
