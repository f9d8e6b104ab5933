"""The operating points of verification and open-set search: both error rates at one threshold."""

from typing import NamedTuple

from csueval.core.results import Results, Row

VERIFICATION, OPEN_SET = ("fmr", "fnmr"), ("fpir", "fnir")


class OperatingPoint(NamedTuple):
    accepted: Row
    rejected: Row


def points(
    results: Results, kind: tuple[str, str], own: Row, *endings: str
) -> list[OperatingPoint]:
    """Those of one algorithm and set whose measures have these `endings`."""
    accepted, rejected = (
        results.select(*(rate + each for each in endings), algorithm=own.algorithm, set=own.set)
        for rate in kind
    )
    return list(map(OperatingPoint, accepted, rejected))


def beside(results: Results, row: Row, measure: str) -> Row:
    """Another value at the same point."""
    return results.select(measure, algorithm=row.algorithm, set=row.set, at=row.at)[0]
