"""What there is to verify: a job for each algorithm on each set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import UsageError
from csueval.core.identity import LabelledLists, identify
from csueval.core.options import Options
from csueval.core.pairs import ScoresInOrder
from csueval.core.protocol import Protocol
from csueval.core.results import LISTED, Note, Row, settings
from csueval.core.samples import ImageList
from csueval.core.scores import Scores, UnnamedScores
from csueval.evaluate.search import Search
from csueval.evaluate.unseen import UnseenProbes
from csueval.evaluate.verification.counting import CountedCases, count_each, count_each_unnamed


@dataclass(frozen=True)
class Job:
    """One algorithm on one set. Only probes and a gallery have a `search`.

    That gives the ranks of its mated probes if it is open, or is to be `ranked` anyway.
    """

    own: Row
    scores: Scores | UnnamedScores | ScoresInOrder
    count: Callable[[], CountedCases]
    search: Search | None = None
    ranked: bool = False


@dataclass(frozen=True)
class JobSet:
    """`seen` says which cases each algorithm met in training, and `without` gives the jobs on
    the others. `people` are the subjects' labels, if they are known, and `sides` the images
    that the comparisons number, if they have names."""

    jobs: list[Job]
    people: frozenset[str] = frozenset()
    sides: tuple[ImageList, ImageList] | None = None
    seen: Mapping[str, Array] = field(default_factory=dict)
    without: Callable[[UnseenProbes], list[Job]] = lambda subset: []

    @property
    def name(self) -> str:
        return self.jobs[0].own.set


@dataclass(frozen=True)
class Plan:
    """The sets, with the rows and notes that say how they were read."""

    sets: list[JobSet]
    rows: Sequence[Row] = ()
    notes: Sequence[Note] = ()


def plan_scores(
    systems: Mapping[str, Scores | UnnamedScores],
    protocol: Protocol,
    options: Options,
    as_lists: bool = False,
) -> Plan:
    """The protocol's probe sets; else its list against itself; else all that was compared."""
    named = {name: scores for name, scores in systems.items() if isinstance(scores, Scores)}
    if len(named) < len(systems):
        return Plan([JobSet(_jobs_without_names(systems, protocol, options))])
    given, dropping = (protocol.with_gallery(), list(named.values())), options.failures == "drop"
    lists, sets = identify(*given, id_width=options.id_width, shared_only=dropping), []
    for name, probes, gallery in _searches(lists, protocol.galleries):
        name = LISTED if as_lists and not protocol.row_names() else name
        searches = {
            a: Search(s, probes, gallery, options, protocol.subjects) for a, s in named.items()
        }
        people = frozenset([*probes.subjects, *gallery.subjects] if lists.certain else ())
        seen = {algorithm: search.training.seen for algorithm, search in searches.items()}
        sides = probes, next(iter(searches.values())).gallery
        jobs = [replace(job, ranked=bool(protocol.galleries)) for job in _jobs(name, searches)]
        sets.append(JobSet(jobs, people, sides, seen, partial(_unseen, name, searches)))
    rows = settings(copies=lists.copies)
    rows += [] if protocol.row_names() else _images_left_out(named, lists)
    return Plan(sets, rows, [Note("identity", lists.rule)])


def _searches(
    lists: LabelledLists, galleries: Mapping[str, ImageList]
) -> list[tuple[str, ImageList, ImageList]]:
    """Each probe set in each gallery."""
    parts = {}
    for name, part in galleries.items():
        places = (at for at in lists.gallery.index.match(part.names) if at >= 0)  # less the copies
        parts[f" in {name}"] = lists.gallery.take(list(places))
    return [
        (name + where, probes, gallery)
        for name, probes in lists.probes.items()
        for where, gallery in (parts or {"": lists.gallery}).items()
    ]


def _jobs(name: str, searches: Mapping[str, Search]) -> list[Job]:
    return [
        Job(Row(algorithm, set=name, seen=search.count_seen()), search.scores, count, search)
        for (algorithm, search), count in zip(searches.items(), count_each([*searches.values()]))
    ]


def _unseen(name: str, searches: Mapping[str, Search], subset: UnseenProbes) -> list[Job]:
    # A pair has two people, and training on either makes it easier.
    met = np.any(
        [s.training.seen_in_gallery for a, s in searches.items() if subset.involves(a)], axis=0
    )
    if met.all():
        return []
    return _jobs(name, {a: search.only(subset.kept, ~met) for a, search in searches.items()})


def _images_left_out(systems: Mapping[str, Scores], lists: LabelledLists) -> list[Row]:
    used = {*lists.gallery.names, *lists.all_probes().names}
    unused = {name: {*each.probes, *each.gallery} - used for name, each in systems.items()}
    return [Row(name, measure="images_left_out", value=len(left)) for name, left in unused.items()]


def _jobs_without_names(
    systems: Mapping[str, Scores | UnnamedScores], protocol: Protocol, options: Options
) -> list[Job]:
    lists = [scores for scores in systems.values() if isinstance(scores, UnnamedScores)]
    if len(lists) < len(systems) or protocol.row_names() or protocol.subjects:
        raise UsageError(
            f"{lists[0].source} names no images, so it goes with neither lists of images nor "
            "scores that name them. Give it alone, or with others like it."
        )
    each = zip(systems, lists, count_each_unnamed(lists, options))
    return [Job(Row(name, set=LISTED), listed, count) for name, listed, count in each]
