"""What csu-verify prints."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from csueval.evaluate.verify import OperatingPoint, Share, Verified
from csueval.report.caveats import failure_notes, training_notes
from csueval.report.printable import Printable
from csueval.report.table import (
    ALGORITHM,
    INTERVAL,
    PROBE_SET,
    Cell,
    Column,
    Table,
    interval,
    label,
    number,
)

_DIGITS = ".3g"


@dataclass(frozen=True, repr=False)
class ErrorRates(Printable):
    """Verification, and open-set search at `rank`. `curve` chooses the ROC as the table."""

    results: Sequence[Verified]
    rank: int = 1
    rule: str | None = None
    dropped: bool = False
    curve: bool = False
    distractors: bool = False

    def tables(self) -> list[Table]:
        if self.curve:
            rows = [
                [label(r.probe_set), label(r.algorithm), *(number(value, ".6g") for value in point)]
                for r in self.results
                for point in zip(*(values.tolist() for values in r.curve))
            ]
            columns = [PROBE_SET, ALGORITHM, *map(Column, ("threshold", "FMR", "FNMR"))]
            return [
                Table("ROC and DET curves, at each genuine score", columns, rows, self._notes())
            ]
        tables = [self._summary(), self._points("Verification", "FMR", "FNMR", "points")]
        if any(result.open_set for result in self.results):
            tables.append(
                self._points(f"Open-set search at rank {self.rank}", "FPIR", "FNIR", "open_set")
            )
        return tables

    def _summary(self) -> Table:
        rows = [
            [
                label(r.probe_set),
                label(r.algorithm),
                number(r.eer, ".4f"),
                interval(r.eer_interval, ".4f"),
                number(r.auc, ".4f"),
            ]
            for r in self.results
        ]
        columns = [PROBE_SET, ALGORITHM, Column("EER"), INTERVAL, Column("AUC")]
        return Table("Equal error rate and area under the ROC", columns, rows, self._notes())

    def _points(self, title: str, accepted: str, rejected: str, kind: str) -> Table:
        rows = []
        for result in self.results:
            points = [("EER", result.eer_point)] if kind == "points" else []
            points += [
                (f"{accepted} {p.target:g}" if p.target else "given", p)
                for p in getattr(result, kind)
            ]
            for name, point in points:
                rows.append(
                    [
                        label(result.probe_set),
                        label(result.algorithm),
                        label(name),
                        number(point.threshold, ".7g"),
                        *_cells(point.accepted),
                        *_cells(point.rejected),
                    ]
                )
        columns = [PROBE_SET, ALGORITHM, Column("at", words=True), Column("threshold")]
        for rate in (accepted, rejected):
            columns.append(Column(rate, [rate, f"{rate}_errors", f"{rate}_cases"]))
            columns.append(Column(INTERVAL.heading, [f"{rate}_low", f"{rate}_high"]))
        note = (
            f"At a target {accepted}, the {rejected}'s interval allows for an uncertain threshold."
        )
        return Table(title, columns, rows, [note])

    def _notes(self) -> list[str]:
        results, notes = self.results, []
        for similarity, words in (
            (False, "A distance at or below"),
            (True, "A similarity at or above"),
        ):
            if names := list(
                dict.fromkeys(r.algorithm for r in results if r.similarity == similarity)
            ):
                notes.append(f"{words} the threshold is accepted ({', '.join(names)}).")
        if results[0].by_subject:
            notes.append("Intervals allow for each person's comparisons resembling each other.")
        else:
            notes.append(
                "The scores name no subjects, so the intervals take them as independent. They are "
                "too narrow if anybody appears more than once."
            )
        if self.distractors:
            notes.append("The distractors take no part: their distances are not stored.")
        if self.rule:
            notes.append(f"Subjects are taken {self.rule}.")
        if few := [r.probe_set for r in results if r.unmated and not r.open_set]:
            notes.append(
                f"Too few probes of {few[0]} lack a mate for a default FPIR; give --fpir or "
                f"--threshold."
            )
        notes += training_notes(
            [(r.algorithm, r.probe_set, r.in_training, r.probes) for r in results]
        )
        return notes + failure_notes(
            [(r.algorithm, r.probe_set, r.failures) for r in results], self.dropped
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "rank": self.rank,
            "identity": self.rule,
            "results": list(map(self._record, self.results)),
        }

    def _record(self, result: Verified) -> dict[str, Any]:
        curve = (
            dict(
                zip(
                    ("threshold", "fmr", "fnmr"),
                    (list(map(_finite, v.tolist())) for v in result.curve),
                )
            )
            if self.curve
            else {}
        )
        return {
            "algorithm": result.algorithm,
            "probe_set": result.probe_set,
            "scores": "similarities" if result.similarity else "distances",
            "eer": result.eer,
            "eer_interval": list(result.eer_interval),
            "eer_point": _point_record(result.eer_point, "fmr", "fnmr"),
            "auc": result.auc,
            "operating_points": [_point_record(point, "fmr", "fnmr") for point in result.points],
            "open_set": [_point_record(point, "fpir", "fnir") for point in result.open_set],
            "subject_aware": result.by_subject,
            "failures": result.failures,
            "in_training": result.in_training,
        } | ({"curve": curve} if curve else {})


def _cells(share: Share) -> list[Cell]:
    text = f"{share.rate:{_DIGITS}} ({share.count}/{share.total})"
    return [Cell(text, [share.rate, share.count, share.total]), interval(share.interval, _DIGITS)]


def _finite(threshold: float) -> float | None:
    return threshold if math.isfinite(threshold) else None


def _point_record(point: OperatingPoint, accepted: str, rejected: str) -> dict[str, Any]:
    record: dict[str, Any] = {"target": point.target, "threshold": _finite(point.threshold)}
    for key, share in ((accepted, point.accepted), (rejected, point.rejected)):
        record |= {
            key: share.rate,
            f"{key}_errors": share.count,
            f"{key}_cases": share.total,
            f"{key}_interval": list(share.interval),
        }
    return record
