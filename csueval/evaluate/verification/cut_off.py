"""Refusing a list that holds only the scores that passed some cut-off.

Its missing pairs would count as never compared, so the FMR's denominator would be far too small.
"""

import math

from csueval.core.errors import InputError, Option
from csueval.evaluate.verification.cases import Cases
from csueval.metrics.sorted_scores import SortedScores

# As distances, where scales end by nature: similarities at 0 or -1, and distances at 1, 2 or 100.
_NATURAL_ENDS = (0, 1, 2, 100)


def refuse_cut_off(cases: Cases) -> None:
    if (edge := _cut_off(cases.impostors)) is not None:
        raise InputError(
            f"{cases.source} looks cut off at {cases.on_users_scale(edge):g}: its impostors' "
            "scores are densest at the very worst, and some pairs are missing. Give all the scores "
            f"or, if the pairs were chosen beforehand, give their list with {Option('pairs')}."
        )


def _cut_off(impostors: SortedScores) -> float | None:
    """A tail ends abruptly where it is densest. Scores that merely tie at a floor make a spike."""
    if (count := impostors.count) < 200:
        return None
    edge, fiftieth, quarter, half, three_quarters = (
        impostors.nth(round((1 - share) * (count - 1))) for share in (0, 0.02, 0.25, 0.5, 0.75)
    )
    if not math.isfinite(edge) or any(abs(edge - end) <= edge - half for end in _NATURAL_ENDS):
        return None
    inside = impostors.below(edge)
    at_edge = count - impostors.up_to(inside)
    beside = count - at_edge - impostors.up_to(impostors.below(inside))
    spike = at_edge > 4 + 2 * beside
    # Each quarter's width is good to about 2 / sqrt(count) of itself.
    denser = edge - quarter < (half - three_quarters) * math.exp(-4 * math.sqrt(8 / count))
    abrupt = edge - fiftieth <= 1.5 * (edge - quarter) * 0.02 / 0.25
    return edge if denser and abrupt and not spike else None
