"""Refusing scores whose error rates could only mislead."""

import numpy as np

from csueval.core.errors import InputError, Option
from csueval.evaluate.search import REVERSED, Rules, looks_reversed
from csueval.evaluate.verification.cases import Cases


def require_sound(cases: Cases, source: str, rules: Rules, by_position: bool = False) -> None:
    """Scores that were matched to their pairs `by_position` must also be better than chance."""
    if not len(cases.genuine) or not cases.impostors.count:
        raise InputError(
            f"{source} has {len(cases.genuine):,} genuine and {cases.impostors.count:,} impostor "
            "comparisons, and both kinds are needed. Check who is who."
        )
    # Failures say nothing about the direction of the others.
    if rules.allow_worse_than_chance or (area := cases.tradeoff.area(failures=False)) >= 0.6:
        return
    scored, people = int((cases.genuine < np.inf).sum()), len(np.unique(cases.owners))
    independent = min(people, scored) if people >= 10 else scored
    error = ((1 / max(independent, 1) + 1 / cases.impostors.count) / 12) ** 0.5
    if looks_reversed(0.5 - area, error, 0.5, scored):
        raise InputError(f"{source} is far worse than chance (AUC {area:.3f}). {REVERSED}")
    if by_position:
        raise InputError(
            f"{source} is hardly better than chance (AUC {area:.3f}), so it is most likely in "
            "another order than its list, or is of images where the list numbers templates. Give "
            "the lists that it was made from, or "
            f"{Option('allow_worse_than_chance', True)}."
        )
