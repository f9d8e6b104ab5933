"""What csu-crossval prints."""

from dataclasses import asdict, dataclass
from typing import Any

from csueval.core.errors import counted
from csueval.evaluate.crossval import CrossValidation
from csueval.report.caveats import failure_notes, training_notes
from csueval.report.printable import Printable
from csueval.report.table import ALGORITHM, Column, Table, count, label, number


def _tables(validated: CrossValidation) -> list[Table]:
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
    notes += failure_notes([(r.algorithm, "the list", r.failures) for r in results])
    title = (
        f"{validated.k}-nearest-neighbour rates over {counted(validated.runs, 'run')} of "
        f"{validated.folds}-fold cross-validation"
    )
    rows = [[label(r.algorithm), number(r.mean), number(r.std), count(r.ties)] for r in results]
    return [Table(title, [ALGORITHM, *map(Column, ("mean", "std", "ties"))], rows, notes)]


def _record(validated: CrossValidation) -> dict[str, Any]:
    record = asdict(validated)
    for row in record["results"]:
        row["rates"] = row["rates"].tolist()
    return record


@dataclass(frozen=True, repr=False)
class CrossValidatedRates(Printable):
    validated: CrossValidation

    def tables(self) -> list[Table]:
        return _tables(self.validated)

    def to_dict(self) -> dict[str, Any]:
        return _record(self.validated)
