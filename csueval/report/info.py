"""What a file of scores holds."""

import json
from typing import Any

import numpy as np

from csueval.core.scores import NEGATED, PairScores, Scores
from csueval.report.render import RENDERERS
from csueval.report.table import Sheet, Table
from csueval.report.tidy import SEPARATORS, delimited


def scores_record(matrix: Scores, direction: str) -> dict[str, Any]:
    listed = isinstance(matrix, PairScores) and [matrix.distances]
    low, high, failed, infinite, not_made = np.inf, -np.inf, 0, 0, matrix.shape[0] * matrix.shape[1]
    for block in listed or (block for _, block in matrix.blocks()):
        finite = np.isfinite(block)
        low = float(block.min(where=finite, initial=low))
        high = float(block.max(where=finite, initial=high))
        failed += int(np.isnan(block).sum())
        infinite += int(np.isinf(block).sum())
        not_made -= block.size
    subjects = {*(matrix.rows.subjects or ()), *(matrix.columns.subjects or ())}
    return {
        "probes": len(matrix.probes),
        "gallery": len(matrix.gallery),
        "in_both": len(set(matrix.probes) & set(matrix.gallery)),
        "first_probe": matrix.probes[0],
        "first_gallery": matrix.gallery[0],
        "distractors": getattr(matrix, "distractors", 0),
        "subjects": len(subjects) or None,
        "scores": direction,
        "precision": str(matrix.dtype),
        "smallest": low if low <= high else None,
        "largest": high if low <= high else None,
        "missing": failed + not_made,
        "not_made": not_made,
        "infinite": infinite,
        "training_images": len(matrix.training) if matrix.training else None,
        "provenance": {**matrix.provenance, **(dict([NEGATED]) if matrix.similarity else {})},
    }


def info_text(title: str, record: dict[str, Any], style: str) -> str:
    if style == "json":
        return json.dumps(record) + "\n"
    facts = {k: v for k, v in record.items() if k != "provenance"} | record["provenance"]
    rows = [[k.replace("_", " "), "not known" if v is None else str(v)] for k, v in facts.items()]
    if style in SEPARATORS:
        return delimited(rows, style, ["what", "value"])
    return RENDERERS[style](Sheet([Table("info", title, ["what", "value"], rows, labels=2)]))
