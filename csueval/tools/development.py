"""Each system's scores on a development set."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from csueval.core.errors import Option, UsageError
from csueval.core.lookup import OpenedSystem
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.trainings import system_of
from csueval.formats.lists.protocol import with_folders_as_subjects
from csueval.formats.scores.opening import SystemReader
from csueval.tools.opening import image_names, open_systems, with_matrices


def open_development(
    tested: Mapping[str, OpenedSystem], protocol: Protocol, options: Options, reader: SystemReader
) -> dict[str, tuple[OpenedSystem, Protocol]]:
    """For each system that is `tested`: its scores there, and who is who in those.

    A file belongs to the system that has its label or, without labels, to that in its place.
    """
    if not options.dev:
        return {}
    own, entries = replace(reader, lists={}, names=None, expected=False, probes=()), []
    for label, source in options.dev:
        found = open_systems(
            {}, Protocol(), Options(scores={"": source}, failures=options.failures), own
        )
        # A table of several systems labels them by its headings.
        entries += [(heading or label, each) for heading, each in found.items()]
    reader.direction_used, reader.columns_used = own.direction_used, own.columns_used
    systems = list(map(system_of, tested))
    labels = [label for label, _ in entries if label is not None] or systems
    if len(entries) != len(tested) or sorted(labels) != sorted(systems):
        raise UsageError(
            f"give {Option('dev')} once for each of {', '.join(tested)}: all in that order, or all "
            "with those labels."
        )
    if all(label is None for label, _ in entries):
        sources = {name: each.source for name, each in tested.items()}
        _require_order_as_named(sources, [each.source for _, each in entries])
    given = {s: iter([each for k, (_, each) in zip(labels, entries) if k == s]) for s in systems}
    return {name: _identified(next(given[system_of(name)]), protocol, options) for name in tested}


def _identified(
    scores: OpenedSystem, protocol: Protocol, options: Options
) -> tuple[OpenedSystem, Protocol]:
    """The user's subjects count here too, if they list any of these images."""
    names, known, own = image_names([scores]), protocol.subjects, Protocol()
    if names and options.subject_folder is not None:
        own = with_folders_as_subjects(own, options.subject_folder, names, scores.source)
    elif names and known and max(known.index.match(names)) >= 0:
        own = Protocol(subjects=known)
    return with_matrices({"": scores}, own, options.id_width)[""], own


def _require_order_as_named(sources: Mapping[str, str], files: Sequence[str]) -> None:
    """A threshold from another system's scores would give wrong rates, and no sign of it."""

    def words(text: object) -> set[str]:
        return set(re.findall(r"[^\W\d_]+|\d+", str(text).casefold()))

    named = {name: words(system_of(name)) | words(source) for name, source in sources.items()}
    for name, file in zip(sources, files):
        for other in sources:
            own, theirs = named[name] - named[other], named[other] - named[name]
            if theirs & words(file) and not own & words(file):
                raise UsageError(
                    f"by its place, {file} would fix the threshold of {name}, but it is named like "
                    f"{other}. Give each {Option('dev')} in its system's place, or with its label."
                )
