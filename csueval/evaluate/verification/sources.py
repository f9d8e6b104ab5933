"""Which comparisons count in verification. They are the same ones for every system.

A comparison that was not made takes no part. One that has no score is refused, counted as the
worst, or left out for all the systems, as the options say.
"""

import typing
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from csueval.core.errors import InputError, Option, UsageError, counted, some
from csueval.core.list_subjects import LabelledLists, identify
from csueval.core.lookup import OpenedSystem, by_name, in_order, own_list
from csueval.core.options import Options
from csueval.core.pairs import PairList, ScoresInOrder
from csueval.core.protocol import Protocol
from csueval.core.results import LISTED, UNNAMED, Row, settings
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix, Scores
from csueval.evaluate.chance import require_sound_curve
from csueval.evaluate.search import Search
from csueval.evaluate.unseen import Seen, UnseenProbes
from csueval.evaluate.verification.cases import Cases
from csueval.evaluate.verification.cut_off import refuse_cut_off
from csueval.evaluate.verification.dense import DensePairs
from csueval.evaluate.verification.listed import ListedPairs


class PairSource(typing.Protocol):
    """One set of comparisons."""

    @property
    def name(self) -> str: ...

    @property
    def systems(self) -> Mapping[str, OpenedSystem]: ...

    @property
    def subjects(self) -> Sequence[str]:
        """Their labels, in the order of their numbers, if they are known."""

    @property
    def sides(self) -> tuple[ImageList, ImageList] | None:
        """The images that the comparisons number, if they have names."""

    @property
    def seen(self) -> Mapping[str, Seen]:
        """Which cases each system met in training."""

    def cases(self, system: str) -> Cases: ...

    def facts(self, cases: Cases) -> list[Row]:
        """Rows for what was counted and left out."""

    def subset(self, unseen: UnseenProbes) -> "PairSource | None": ...


class Sources(NamedTuple):
    """The sets, with the `rows` that say how they were read, and the `rule` of who is who."""

    sets: Sequence[PairSource]
    rows: list[Row]
    rule: str


def pair_sources(
    systems: Mapping[str, OpenedSystem], protocol: Protocol, options: Options
) -> Sources:
    """The protocol's pairs; else its probe sets; else its list against itself; else all that the
    systems compared."""
    as_lists = not any(isinstance(each, Matrix) for each in systems.values())
    name = LISTED if options.scores or options.genuine else UNNAMED
    if protocol.pairs:
        found = {
            label: in_order(each, protocol.pairs, options.failures)
            for label, each in systems.items()
        }
        sets = [
            ListedPairs(
                name, pairs, {n: each[name] for n, each in found.items()}, protocol, options
            )
            for name, pairs in protocol.pairs.items()
        ]
    elif as_lists and not protocol.row_names():
        own = {label: own_list(each) for label, each in systems.items()}
        sets = [ListedPairs(name, *_shared(own, {}, options), protocol, options)]
    else:
        return _of_images(systems, protocol, options, name)
    rule = "; ".join(dict.fromkeys(each.rule for each in sets))
    return Sources(sets, [row for each in sets for row in each.rows], rule)


def sound_cases(source: PairSource, system: str, options: Options) -> Cases:
    """A system's cases, unless they could only give a wrong number."""
    if (scores := source.systems[system]).best_candidates:
        raise InputError(
            f"{scores.source} lists each probe's best candidates in order, and those give no error "
            "rates. Give all the scores or, if the pairs were chosen beforehand, list them by name."
        )
    cases = source.cases(system)
    if not len(cases.genuine) or not cases.impostors.count:
        raise InputError(
            f"{scores.source} has {len(cases.genuine):,} genuine and {cases.impostors.count:,} "
            "impostor comparisons, and both kinds are needed. Check who is who."
        )
    require_sound_curve(cases.curve, cases.owners, scores, options)
    if isinstance(source, ListedPairs) and source.may_lack_pairs:
        refuse_cut_off(cases)
    return cases


def _of_images(
    systems: Mapping[str, OpenedSystem], protocol: Protocol, options: Options, only_set: str
) -> Sources:
    named = {label: each for label, each in systems.items() if isinstance(each, Scores)}
    if bare := systems.keys() - named.keys():
        raise _without_names(systems[min(bare)])
    given, dropping = (protocol.with_gallery(), list(named.values())), options.failures == "drop"
    lists = identify(*given, id_width=options.id_width, shared_only=dropping)
    sets, rows = list[PairSource](), settings(copies=lists.copies)
    for name, probes, gallery in _searches(lists, protocol.galleries):
        name = name if protocol.row_names() else only_set
        searches = {
            n: Search(s, probes, gallery, options, protocol.subjects) for n, s in named.items()
        }
        if all(isinstance(each, Matrix) for each in named.values()):
            sets.append(DensePairs.of(name, searches, lists.certain, bool(protocol.galleries)))
            continue
        within = {label: search.within_lists(lists.certain) for label, search in searches.items()}
        sizes = {label: search.size for label, search in searches.items()}
        sets.append(
            listed := ListedPairs(name, *_shared(within, sizes, options), protocol, options)
        )
        rows += listed.rows
    if not protocol.row_names():
        used = {*lists.gallery.names, *lists.all_probes().names}
        unused = {label: {*each.probes, *each.gallery} - used for label, each in named.items()}
        rows += [Row(n, measure="images_left_out", value=len(left)) for n, left in unused.items()]
    return Sources(sets, rows, lists.rule)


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


def _shared(
    systems: Mapping[str, OpenedSystem], sizes: Mapping[str, int], options: Options
) -> tuple[PairList, dict[str, ScoresInOrder]]:
    """One of the own lists, and each system's scores for it. `sizes` has those of any matrices."""
    own = {
        n: each.pairs
        for n, each in systems.items()
        if isinstance(each, ScoresInOrder) and each.pairs
    }
    if bare := [systems[n] for n in systems if n not in sizes and not (n in own and own[n].named)]:
        if len(own) < len(systems) or len(bare) < len(systems):
            raise _without_names(bare[0])
        return _by_kind({label: own_list(each) for label, each in systems.items()})
    pairs, found = _with_folds(list(own.values())), {}
    itself = pairs.of_one_picture()
    made = ~itself
    for label, system in systems.items():
        found[label], lacking = by_name(
            system, pairs, np.zeros(len(own.get(label, ())), bool), True
        )
        made &= ~lacking
    if not made.any() and len(systems) > 1:
        raise InputError(
            f"{some(each.source for each in systems.values())} have no pair in common. Give each "
            "pair the same way round in all."
        )
    for label, system in systems.items():
        size = np.count_nonzero(~own[label].of_one_picture()) if label in own else sizes[label]
        if (surplus := int(size - np.count_nonzero(made))) and options.failures != "drop":
            raise InputError(
                f"{system.source} has {counted(surplus, 'comparison')} that another algorithm did "
                "not make. Give them one at a time, or compare them on the pairs that all have "
                f"scored, with {Option('failures', 'drop')}."
            )
        found[label] = replace(
            found[label], surplus=surplus, best_candidates=system.best_candidates
        )
    if (kept := made | itself).all():
        return pairs, found
    return pairs.only(kept), {label: each.only(kept) for label, each in found.items()}


def _with_folds(lists: Sequence[PairList]) -> PairList:
    """The first list that has folds, or else the first. The others' folds must be the same."""
    first, *others = [pairs for pairs in lists if pairs.folds is not None] or lists[:1]
    for other in others:
        folds = ScoresInOrder.of(np.asarray(other.folds, float), other.source, False)
        theirs, lacking = by_name(
            replace(folds, pairs=other), first, np.zeros(len(other), bool), True
        )
        both = np.unique([np.asarray(first.folds)[~lacking], theirs.distances[~lacking]], axis=1)
        if any(len(set(numbers)) < len(numbers) for numbers in both):
            raise InputError(
                f"{first.source} and {other.source} put the pairs in different folds. Give them "
                "the same."
            )
    return first


def _by_kind(systems: Mapping[str, ScoresInOrder]) -> tuple[PairList, dict[str, ScoresInOrder]]:
    """Lists without names can only be paired by the order of their scores of each kind."""
    lists = [each.pairs for each in systems.values() if each.pairs]
    labels = [np.asarray(pairs.genuine) for pairs in lists]
    if len({(len(genuine), int(genuine.sum())) for genuine in labels}) > 1:
        raise InputError(
            f"{some(pairs.source for pairs in lists)} have different numbers of genuine and "
            "impostor scores, so they cannot be compared. Give them one at a time."
        )
    found = dict(systems)
    for label, genuine in zip(systems, labels):
        if not np.array_equal(genuine, labels[0]):
            places = np.empty(len(genuine), np.intp)
            places[np.argsort(labels[0], kind="stable")] = np.argsort(genuine, kind="stable")
            found[label] = systems[label].only(places)
    return lists[0], found


def _without_names(system: OpenedSystem) -> UsageError:
    return UsageError(
        f"{system.source} names no images, so it goes with neither lists of images nor scores that "
        "name them. Give it alone, or with others like it."
    )
