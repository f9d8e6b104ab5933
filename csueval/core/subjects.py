"""Who is who. Every analysis decides it here, for lists of images and for lists of pairs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import Protocol

from csueval.core.same_person import NameRule, prefix_rule

LINKED = "as the groups that genuine pairs link"


@dataclass(frozen=True)
class Subjects:
    """A label for each image, and the `source` of those, in words that follow "Subjects are taken".

    Unless they are `certain`, one subject may have several labels. Those that are not `stated` come
    from the names, and hold only among these images.
    """

    labels: Sequence[str]
    source: str
    certain: bool = True
    stated: bool = True


class Evidence(Protocol):
    """What lists of images, or a list of pairs, show by themselves of who is who."""

    @property
    def names(self) -> Sequence[str]: ...

    def accept(self, first: Subjects, others: Iterator[Subjects]) -> None:
        """Refuse what is stated, if it is contradicted."""

    def name_rules(self) -> dict[str, NameRule]:
        """The ways to tell a subject from a name that this evidence can check."""

    def misfit(self, labels: Sequence[str]) -> str | None:
        """Why such a rule cannot be right, if it cannot."""

    def settle(self, fitting: list[Subjects], faults: list[str]) -> Subjects:
        """Choose among the rules that fit, do without them, or refuse."""


def resolve_subjects(
    evidence: Evidence, stated: Iterable[Subjects], id_width: int | None = None
) -> Subjects:
    """The first source that states them; else the user's `id_width`; else a rule on the names."""
    sources = chain(stated, _by_width(evidence.names, id_width))
    if first := next(sources, None):
        evidence.accept(first, sources)
        return first
    fitting, faults = [], []
    for source, rule in evidence.name_rules().items():
        labels = list(takewhile(bool, map(rule, evidence.names)))
        whole = len(labels) == len(evidence.names)
        if fault := evidence.misfit(labels) if whole else "some images have no subject":
            faults.append(f"Taken {source}, {fault}.")
        else:
            fitting.append(Subjects(labels, source, stated=False))
    return evidence.settle(fitting, faults)


def _by_width(names: Sequence[str], width: int | None) -> Iterator[Subjects]:
    if width:
        source = f"by the first {width} characters of the name"
        yield Subjects(list(map(prefix_rule(width), names)), source, stated=False)
