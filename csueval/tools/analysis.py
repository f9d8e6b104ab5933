"""Opening what an analysis needs, and running it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from csueval.core import limits
from csueval.core.covariates import Covariates
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.list_subjects import identify, whole_list
from csueval.core.lookup import OpenedSystem
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.results import Results, Row
from csueval.core.scores import COMPARED_BY, Matrix, Scores
from csueval.core.trainings import system_of
from csueval.core.workers import ALL_CORES, Workers, at_most
from csueval.evaluate.identification.crossval import cross_validation
from csueval.evaluate.identification.rank import rank_probes
from csueval.evaluate.identification.whole_protocol import permutation
from csueval.evaluate.inference import Inference
from csueval.evaluate.judging import judged
from csueval.evaluate.verification.development import Development
from csueval.evaluate.verification.verify import verification
from csueval.formats.lists.covariates import read_covariates
from csueval.formats.lists.protocol import open_protocol, with_folders_as_subjects
from csueval.formats.scores.files import files_of
from csueval.formats.text.whose_columns import whose_columns
from csueval.tools.by_list import files_by_list, is_by_list
from csueval.tools.development import open_development
from csueval.tools.opening import (
    Systems,
    image_names,
    open_systems,
    require_used,
    system_reader,
    with_matrices,
)


@dataclass(frozen=True)
class Inputs:
    """What the analyses read, and the `files` that it came from."""

    systems: Mapping[str, OpenedSystem]
    protocol: Protocol
    covariates: Covariates | None
    exclude_same: Covariates | None
    development: Mapping[str, tuple[OpenedSystem, Protocol]]
    files: Sequence[Path | str]


def open_inputs(systems: Systems, options: Options, workers: Workers = ALL_CORES) -> Inputs:
    """Each of the `columns` is for the pairs, the systems or the covariates, as its roles show."""
    covariates, lists_of_scores = options.covariates, [*(options.scores or {}).values()]
    limits.require_few_systems(len(systems) + len(lists_of_scores) + len(options.impostor))
    of_pairs, of_systems, of_covariates = whose_columns(
        options.columns, bool(options.pairs), bool(covariates)
    )
    if options.exclude_same and not covariates:
        raise UsageError(
            f"{Option('exclude_same')} names a column of a table. Give {Option('covariates')}."
        )
    protocol = open_protocol(
        options.protocol,
        options.gallery,
        options.probes,
        options.listed,
        options.subjects,
        options.subject_folder,
        pairs=options.pairs,
        templates=options.templates,
        columns=of_pairs,
    )
    reader = system_reader(protocol, options, of_systems)
    with at_most(workers.jobs):
        opened = open_systems(systems, protocol, options, reader, workers)
        development = open_development(opened, protocol, options, reader)
    if covariates and not (of_covariates or reader.columns_used):
        of_covariates, reader.columns = reader.columns, None
    require_used(reader)
    levels = sessions = None
    if options.by and not covariates:
        lists = [*(options.pairs or {}).values()] or [
            Path(p.source) for p in protocol.pairs.values()
        ]
        columns = of_pairs if lists else of_systems
        levels = _of_the_pairs(lists or lists_of_scores[:1], options.by, columns)
    if covariates and (options.by or not options.exclude_same):
        levels = read_covariates(covariates, options.by, of_covariates)
    if options.exclude_same:
        sessions = read_covariates(covariates, [options.exclude_same], of_covariates)
    sources = [Path(each.source) for each in opened.values()]
    sources = [
        f for s in sources for f in (files_by_list(s, protocol, options) if is_by_list(s) else [s])
    ]
    files = [file for source in sources for file in files_of(source)]
    files += [*map(Path, protocol.sources()), *paths_in(options.given())]
    protocol = with_subject_folder(protocol, options.subject_folder, [*opened.values()])
    opened = with_matrices(opened, protocol, options.id_width)
    opened = _on_cluster(opened, options.scheduler, workers) if options.scheduler else opened
    return Inputs(opened, protocol, levels, sessions, development, files)


def _on_cluster(
    systems: Mapping[str, OpenedSystem], address: str, local: Workers
) -> dict[str, OpenedSystem]:
    from csueval.tools.cluster import connect

    cluster = partial(connect, address, local.jobs, local.progress)
    moved = {
        label: replace(each, embeddings=replace(each.embeddings, workers=cluster))
        for label, each in systems.items()
        if isinstance(each, Matrix) and each.embeddings
    }
    if not moved:
        raise UsageError(
            f"{Option('scheduler')} compares embeddings by cosine, and there are none. Leave it "
            "out."
        )
    with cluster():  # A wrong address is refused before the work.
        return {**systems, **moved}


def analyse(kind: str, inputs: Inputs, options: Options, workers: Workers = ALL_CORES) -> Results:
    """`kind` is rank, permute, crossval or verify."""
    return judged(draft(kind, inputs, options, workers), Inference.of(options))


def draft(kind: str, inputs: Inputs, options: Options, workers: Workers) -> Results:
    """An analysis whose comparisons are yet to be judged."""
    measures = {
        system_of(n): each.provenance.get(COMPARED_BY) for n, each in inputs.systems.items()
    }
    rows = [
        Row(label, measure="by_cosine", value=1) for label, m in measures.items() if m == "Cosine"
    ]
    found = _draft(kind, inputs, options, workers)
    return replace(found, rows=[*found.rows, *rows])


def _draft(kind: str, inputs: Inputs, options: Options, workers: Workers) -> Results:
    protocol, covariates = inputs.protocol, inputs.covariates if options.by else None
    inference = Inference.of(options)
    if kind != "verify" and options.failures == "drop":
        raise UsageError(f"a rank needs every comparison. Give {Option('failures', 'miss')}.")
    with at_most(workers.jobs):
        if kind == "verify":
            fixed = {n: Development.of(*each, options) for n, each in inputs.development.items()}
            return verification(
                inputs.systems, protocol, options, inference, fixed, covariates, workers
            )
        systems = {
            label: each for label, each in inputs.systems.items() if isinstance(each, Scores)
        }
        if bare := inputs.systems.keys() - systems.keys():
            raise InputError(
                f"{inputs.systems[min(bare)].source} can score only the pairs of "
                f"{protocol.source}. Use csu-verify."
            )
        if kind == "rank":
            return rank_probes(
                systems, protocol, options, inference, covariates, inputs.exclude_same
            )
        if kind == "permute":
            return permutation(systems, protocol, options, inference, covariates, workers)
        images, certain = whole_list(protocol, list(systems.values()), options.id_width)
        return cross_validation(systems, images, options, inference, certain)


def analyses_for(
    protocol: Protocol, systems: Sequence[OpenedSystem], options: Options
) -> dict[str, Options]:
    """What a report or a study does, the main analysis first, each with its own options.

    A closed-set search gets ranks and, if its scores are a fair sample, error rates. All else gets
    error rates alone.
    """
    ranks_only = bool(options.exclude_same or options.rules)
    if not (ranks_only or options.distractors) and not _is_closed_search(
        protocol, systems, options
    ):
        return {"verify": options.used_by("verify")}
    kind = "permute" if protocol.permute and not (ranks_only or options.distractors) else "rank"
    found = {kind: options.used_by(kind)}
    if protocol.permute and not protocol.gallery and not ranks_only:
        found[kind] = replace(found[kind], by=(), covariates=None, columns=())
    if protocol.pairs or not (ranks_only or not all(isinstance(s, Matrix) for s in systems)):
        # The ranks settle the direction, over all probe sets at once.
        settled = options.allow_worse_than_chance or not protocol.pairs
        of_ranks = [claim.text for claim in options.claims if claim.of_ranks]
        others = [text for text in options.require if text not in of_ranks]
        found[kind] = replace(found[kind], require=of_ranks)
        errors = replace(options.used_by("verify"), rank=(1,), select=False)
        found["verify"] = replace(errors, allow_worse_than_chance=settled, require=others)
    return found


def _is_closed_search(
    protocol: Protocol, systems: Sequence[OpenedSystem], options: Options
) -> bool:
    if options.scores or options.genuine or protocol.galleries or options.failures == "drop":
        return False
    if protocol.permute or protocol.pairs:
        return bool(protocol.permute or protocol.gallery)
    if len(named := [each for each in systems if isinstance(each, Scores)]) < len(systems):
        return False
    if lists := [scores for scores in named if not isinstance(scores, Matrix)]:
        return options.failures == "miss" or any(scores.best_candidates for scores in lists)
    return identify(protocol, named, id_width=options.id_width).all_mated()


def _of_the_pairs(tables: Sequence[Path], wanted: Sequence[str], columns: str | None) -> Covariates:
    if not tables:
        raise UsageError(f"{Option('by')} names a column of a table. Give {Option('covariates')}.")
    from csueval.formats.pairs.covariates import read_pair_covariates

    return read_pair_covariates(tables, wanted, columns)


def with_subject_folder(
    protocol: Protocol, level: int | None, systems: Sequence[OpenedSystem]
) -> Protocol:
    if level is None:
        return protocol
    source = systems[0].source if systems else protocol.source
    tables = [] if protocol.pairs else [each for each in systems if not isinstance(each, Scores)]
    return with_folders_as_subjects(
        protocol, level, image_names(systems), source, image_names(tables)
    )


def paths_in(entry: object) -> list[Path]:
    if isinstance(entry, dict | list | tuple):
        inside = entry.values() if isinstance(entry, dict) else entry
        return [path for each in inside for path in paths_in(each)]
    return [entry] if isinstance(entry, Path) else []
