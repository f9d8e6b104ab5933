"""From what the user names as systems to their scores."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from csueval.core import limits
from csueval.core.errors import Option, UsageError
from csueval.core.lookup import OpenedSystem
from csueval.core.options import Options
from csueval.core.pairs import ScoresInOrder
from csueval.core.protocol import Protocol
from csueval.core.scores import COMPARED_BY, IN_MEMORY, Matrix, Scores
from csueval.core.selection import absent_images
from csueval.core.trainings import require_distinct_labels, system_of
from csueval.core.workers import ALL_CORES, Workers
from csueval.formats.lists.protocol import with_folders_as_subjects
from csueval.formats.scores.features import FeatureRows
from csueval.formats.scores.opening import Found, SystemReader
from csueval.formats.scores.raw import ReadOptions, as_scores
from csueval.tools.assigning import assigned
from csueval.tools.by_list import is_by_list, open_by_list

Systems: TypeAlias = Mapping[str, Scores | Path]


def system_reader(protocol: Protocol, options: Options, columns: str | None) -> SystemReader:
    expected = bool(options.names or protocol.templates)
    needed = [] if protocol.pairs else protocol.row_names()
    reader = SystemReader(
        protocol.pairs, options.similarity, columns, options.names, expected, needed
    )
    return replace(reader, similarity=True, direction_used=True) if options.llr else reader


def open_systems(
    systems: Systems,
    protocol: Protocol,
    options: Options,
    reader: SystemReader,
    workers: Workers = ALL_CORES,
) -> dict[str, OpenedSystem]:
    """With those that the options give as lists of scores. A table's are labelled by heading."""
    found: dict[str, OpenedSystem | FeatureRows] = {}

    def one_file(path: Path, lists: Protocol) -> dict[str, OpenedSystem]:
        own = replace(reader, lists=lists.pairs, probes=[] if lists.pairs else lists.row_names())
        alone = replace(options, scores=None, genuine=None, impostor=(), histogram=False)
        opened = open_systems({"": path}, lists, alone, own, workers)
        reader.direction_used, reader.columns_used = own.direction_used, own.columns_used
        return with_matrices(opened, lists, options.id_width)

    systems_there: Found
    for given, as_list in ((systems, False), (options.scores or {}, True)):
        require_distinct_labels(found, given)
        for label, source in given.items():
            if isinstance(source, Scores):
                named = (
                    f"the matrix '{system_of(label)}'"
                    if source.source == IN_MEMORY
                    else source.source
                )
                found[label] = replace(source, source=named)
                continue
            if is_by_list(source):
                systems_there = open_by_list(source, protocol, options, one_file)
            else:
                systems_there = reader.open_system(source, as_list)
            for heading, system in systems_there.items():
                name = f"{system_of(label)} {heading}" if len(given) > 1 else heading
                found[label.replace(system_of(label), name, 1) if heading else label] = system
    require_distinct_labels(found, options.genuine or {})
    for (label, mates), others in zip((options.genuine or {}).items(), options.impostor):
        from csueval.formats.pairs.one_kind import read_two_kinds

        found[label] = read_two_kinds(mates, others, reader.reading(mates), options.histogram)
    limits.require_few_systems(len(found))
    # Scores of templates may take their subjects from that file.
    templates = protocol.templates and protocol.templates.samples
    scored = image_names(each for each in found.values() if not isinstance(each, FeatureRows))
    tell_subjects = (
        templates
        and templates.subjects
        and (protocol.pairs or max(templates.index.match(scored[:100]), default=-1) >= 0)
    )
    unused = (
        "names" if options.names else "templates" if options.templates and not tell_subjects else ""
    )
    of_embeddings = any(isinstance(each, FeatureRows) for each in found.values())
    if unused and not (of_embeddings or any(map(is_by_list, systems.values()))):
        raise UsageError(f"{Option(unused)} is for embeddings, and there are none. Leave it out.")
    others = _distractor_files(found, options)
    scores = {
        label: _compared(each, others.get(label), protocol, options, reader, workers)
        if isinstance(each, FeatureRows)
        else each
        for label, each in found.items()
    }
    return {label: _on_chosen_scale(each, options, reader) for label, each in scores.items()}


def require_used(reader: SystemReader) -> None:
    if reader.similarity is not None and not reader.direction_used:
        raise UsageError(
            "these files say which way they run. Leave out "
            f"{Option('similarity', reader.similarity)}."
        )
    if reader.columns and not reader.columns_used:
        raise UsageError(
            f"{Option('columns')} is for a table of scores, pairs or covariates, and there is "
            "none. Leave it out."
        )


def image_names(systems: Iterable[OpenedSystem]) -> list[str]:
    sides = (
        side
        for s in systems
        for side in ((s.rows, s.columns) if isinstance(s, Scores) else [s.stored])
    )
    return list(dict.fromkeys(name for side in sides if side for name in side.names))


def with_matrices(
    systems: Mapping[str, OpenedSystem], protocol: Protocol, id_width: int | None
) -> dict[str, OpenedSystem]:
    """Tables that hold whole matrices become those. Beside a matrix, or under lists of images, all
    that have names become probes against a gallery."""
    if protocol.pairs:
        return dict(systems)

    def is_whole(each: OpenedSystem) -> bool:
        if isinstance(each, Scores):
            return isinstance(each, Matrix)
        return bool(each.pairs and each.pairs.folds is None and each.pairs.is_whole())

    if not (protocol.row_names() or any(map(is_whole, systems.values()))):
        return dict(systems)
    return {label: as_named(each, protocol, id_width) for label, each in systems.items()}


def as_named(system: OpenedSystem, protocol: Protocol, id_width: int | None = None) -> OpenedSystem:
    if not (isinstance(system, ScoresInOrder) and system.pairs and system.pairs.named):
        return system
    from csueval.formats.pairs.ranking import with_sides

    scores = -system.distances if system.similarity else system.distances
    raw = with_sides(system.pairs, scores, protocol, id_width)
    return as_scores(raw, ReadOptions(similarity=system.similarity), system.source)


def _distractor_files(
    systems: Mapping[str, OpenedSystem | FeatureRows], options: Options
) -> dict[str, Path]:
    if not options.distractors:
        return {}
    files = {name: each.path for name, each in systems.items() if isinstance(each, FeatureRows)}
    if len(files) < len(systems):
        raise UsageError(
            f"{Option('distractors')} are compared with embeddings, and "
            f"{min(systems.keys() - files.keys())} is a matrix. Leave that out, or give its "
            "embeddings."
        )
    places = assigned("distractors", files, options.distractors)
    return {name: options.distractors[at][1] for name, at in places.items()}


def _compared(
    rows: FeatureRows,
    distractors: Path | None,
    protocol: Protocol,
    options: Options,
    reader: SystemReader,
    workers: Workers,
) -> OpenedSystem:
    """By cosine, unless the file names another measure."""
    from csueval.algorithms.measures import GENERAL_MEASURES
    from csueval.tools.embeddings import features_for, in_pair_order
    from csueval.tools.systems import distractor_rows, feature_measure, feature_system

    measure = feature_measure(rows.default_measure())
    found: ScoresInOrder | Matrix
    if ordered := in_pair_order(rows, protocol, GENERAL_MEASURES[measure], workers):
        found = replace(ordered, provenance={COMPARED_BY: measure})
    else:
        system = feature_system(features := features_for(rows, protocol, options.failures), measure)
        if options.failures != "refuse":
            system = system.with_failures(absent_images(system.available, protocol))
        if distractors:
            if (level := options.subject_folder) is not None:
                protocol = with_folders_as_subjects(protocol, level, [], str(rows.path))
            matrix = system.among(
                *distractor_rows(distractors, features), protocol, workers, options
            )
        else:  # The analysis will say who is who, and check it against what the file says.
            matrix = system.matrix(replace(protocol, subjects=None), workers)
        found = replace(matrix, source=str(rows.path))
    return found


def _on_chosen_scale(system: OpenedSystem, options: Options, reader: SystemReader) -> OpenedSystem:
    """A threshold for embeddings could be a cosine or a distance, wherever they were compared."""
    unasked = reader.similarity is None and options.threshold is None
    if unasked or system.similarity or system.provenance.get(COMPARED_BY) != "Cosine":
        return system
    if reader.similarity is None:
        raise UsageError(
            f"{system.source} is compared by cosine. Give {Option('similarity', True)} if the "
            f"threshold is a cosine, or {Option('similarity', False)} if it is 1 less that."
        )
    from csueval.tools.embeddings import as_cosines

    return as_cosines(system) if reader.direction(system.source) else system
