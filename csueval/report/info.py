"""What a matrix is."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from csueval.core.scores import Matrix
from csueval.report.printable import Printable
from csueval.report.table import Column, Table, label


def matrix_record(matrix: Matrix, direction: str) -> dict[str, Any]:
    low, high, missing, infinite = np.inf, -np.inf, 0, 0
    for _, block in matrix.blocks():
        finite = np.isfinite(block)
        low, high = (
            float(block.min(where=finite, initial=low)),
            float(block.max(where=finite, initial=high)),
        )
        missing += int(np.isnan(block).sum())
        infinite += int(np.isinf(block).sum())
    subjects = {*(matrix.probe_subjects or ()), *(matrix.gallery_subjects or ())}
    return {
        "probes": len(matrix.probes),
        "gallery": len(matrix.gallery),
        "in_both": len(set(matrix.probes) & set(matrix.gallery)),
        "first_probe": matrix.probes[0],
        "first_gallery": matrix.gallery[0],
        "distractors": matrix.distractors.total if matrix.distractors else 0,
        "subjects": len(subjects) or None,
        "scores": direction,
        "precision": str(matrix.dtype),
        "smallest": low if low <= high else None,
        "largest": high if low <= high else None,
        "missing": missing,
        "infinite": infinite,
        "training_images": len(matrix.training_images) or None,
        "provenance": dict(matrix.provenance),
    }


@dataclass(frozen=True, repr=False)
class Info(Printable):
    title: str
    record: dict[str, Any]

    def tables(self) -> list[Table]:
        facts = {k: v for k, v in self.record.items() if k != "provenance"} | self.record[
            "provenance"
        ]
        rows = [
            [label(key.replace("_", " ")), label("not known" if value is None else str(value))]
            for key, value in facts.items()
        ]
        return [Table(self.title, [Column("what", words=True), Column("value", words=True)], rows)]

    def to_dict(self) -> dict[str, Any]:
        return self.record
