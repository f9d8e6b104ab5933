"""Each system's scores on a development set."""

from collections.abc import Mapping
from dataclasses import replace

from csueval.core.lookup import OpenedSystem
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.formats.lists.protocol import with_folders_as_subjects
from csueval.formats.scores.opening import SystemReader
from csueval.tools.assigning import assigned
from csueval.tools.opening import image_names, open_systems, with_matrices


def open_development(
    tested: Mapping[str, OpenedSystem], protocol: Protocol, options: Options, reader: SystemReader
) -> dict[str, tuple[OpenedSystem, Protocol]]:
    """For each system that is `tested`: its scores there, and who is who in those."""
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
    sources = {name: each.source for name, each in tested.items()}
    places = assigned("dev", sources, [(label, each.source) for label, each in entries])
    return {name: _identified(entries[at][1], protocol, options) for name, at in places.items()}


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
