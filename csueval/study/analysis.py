"""Opening what an analysis needs, and running it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from csueval.core import limits
from csueval.core.covariates import Covariates
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.identity import identify, own_list, relabelled
from csueval.core.lookup import in_order
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.results import Results
from csueval.core.same_person import by_folder, prefix_rule
from csueval.core.samples import Samples
from csueval.core.scores import PairScores, Scores, UnnamedScores
from csueval.core.trainings import require_distinct_labels
from csueval.core.workers import ALL_CORES, Workers, at_most
from csueval.evaluate.identification.crossval import cross_validation
from csueval.evaluate.identification.rank import rank_probes
from csueval.evaluate.identification.whole_protocol import permutation
from csueval.evaluate.inference import Inference
from csueval.evaluate.verification.development import Development
from csueval.evaluate.verification.jobs import Plan, plan_scores
from csueval.evaluate.verification.operating_points import OperatingPoints
from csueval.evaluate.verification.pair_jobs import plan_pairs
from csueval.evaluate.verification.verify import verification
from csueval.formats.lists.covariates import read_covariates
from csueval.formats.lists.protocol import (
    open_protocol,
    with_folders_as_subjects,
)
from csueval.formats.scores.files import files_of
from csueval.formats.scores.raw import ReadOptions
from csueval.formats.whose_columns import whose_columns
from csueval.study.opening import OpenedSystem, Systems, open_systems, require_direction_if_needed
from csueval.study.score_files import ScoreFiles


@dataclass(frozen=True)
class Inputs:
    """What the analyses read. `reading` is what the user says of the tables of scores."""

    opened: Mapping[str, OpenedSystem]
    protocol: Protocol
    covariates: Covariates | None
    exclude_same: Covariates | None
    reading: ReadOptions
    score_files: ScoreFiles
    files: Sequence[Path | str]

    @property
    def systems(self) -> dict[str, Scores]:
        """For the analyses that need names."""
        named = {label: each for label, each in self.opened.items() if isinstance(each, Scores)}
        if bare := self.opened.keys() - named.keys():
            raise InputError(
                f"{_source(self.opened[min(bare)])} has no names, so it can score only the pairs "
                f"of {self.protocol.source}. Use csu-verify."
            )
        return named


def open_inputs(systems: Systems, options: Options, workers: Workers = ALL_CORES) -> Inputs:
    """Each of the `columns` is for the pairs, the systems or the covariates, as its roles show."""
    o = options
    files = ScoreFiles(o.scores or {}, o.genuine or {}, o.impostor, o.histogram, o.dev)
    limits.require_few_systems(len(systems) + len(files.scores) + len(files.genuine))
    of_pairs, columns, of_covariates = whose_columns(o.columns, bool(o.pairs), bool(o.covariates))
    if o.exclude_same and not o.covariates:
        raise UsageError(
            f"{Option('exclude_same')} names a column of a table. Give {Option('covariates')}."
        )
    lists = open_protocol(
        o.protocol,
        o.gallery,
        o.probes,
        o.listed,
        o.subjects,
        o.subject_folder,
        pairs=o.pairs,
        templates=o.templates,
        columns=of_pairs,
    )
    if columns and o.covariates and not (lists.pairs or files.paths):
        of_covariates, columns = columns, None
    if columns and not (lists.pairs or files.paths):
        raise UsageError(
            f"{Option('columns')} is for a table of scores, pairs or covariates, and there is "
            "none. Leave it out."
        )
    if lists.pairs and (files.scores or files.genuine):
        raise UsageError(
            f"with a list of pairs, name each file of scores without {Option('scores')}."
        )
    reading = ReadOptions(similarity=o.similarity, columns=columns)
    only_for_embeddings = ["names"] if o.names else []
    if o.templates and not (lists.templates and lists.templates.samples.subjects):
        only_for_embeddings.append("templates")
    with at_most(workers.jobs):
        opened, directed = open_systems(
            systems, lists, reading, o.names, o.failures, workers, only_for_embeddings
        )
    require_direction_if_needed(o.similarity, needed=directed or files.need_direction)
    levels = sessions = None
    if o.by and not o.covariates:
        levels = _of_the_pairs(lists, files, list(o.by), of_pairs if lists.pairs else columns)
    if o.covariates and (o.by or not o.exclude_same):
        levels = read_covariates(o.covariates, o.by, of_covariates)
    if o.exclude_same:
        sessions = read_covariates(o.covariates, [o.exclude_same], of_covariates)
    read = [file for each in opened.values() for file in files_of(Path(_source(each)))]
    read += [*lists.sources(), *files.paths]  # type: ignore[list-item]
    read += [file for file in (o.names, o.covariates, *o.subjects) if isinstance(file, Path)]
    lists = with_subject_folder(lists, o.subject_folder, [*opened.values()]) if opened else lists
    return Inputs(opened, lists, levels, sessions, reading, files, read)


def analyse(kind: str, inputs: Inputs, options: Options, workers: Workers = ALL_CORES) -> Results:
    """`kind` is rank, permute, crossval or verify."""
    protocol, covariates = inputs.protocol, inputs.covariates if options.by else None
    inference = Inference(options.confidence_level, options.baseline, options.gap)
    if kind != "verify" and options.failures == "drop":
        raise UsageError(f"a rank needs every comparison. Give {Option('failures', 'miss')}.")
    with at_most(workers.jobs):
        if kind == "verify":
            return _Verifying(inputs, options, inference, workers).verify()
        systems = inputs.systems
        if kind == "rank":
            return rank_probes(
                systems, protocol, options, inference, covariates, inputs.exclude_same
            )
        if kind == "permute":
            return permutation(systems, protocol, options, inference, covariates, workers)
        listed = protocol.permute or protocol.subjects or own_list(list(systems.values()))
        return cross_validation(systems, relabelled(listed, protocol.subjects), options)


def analyses_for(
    protocol: Protocol, systems: Sequence[Scores], options: Options
) -> dict[str, Options]:
    """What a report or a study does, the main analysis first, each with its own options.

    A closed-set search gets ranks and, if its scores are a fair sample, error rates. All else gets
    error rates alone.
    """
    ranks_only = bool(options.exclude_same or options.rules)
    if not ranks_only and not _is_closed_search(protocol, systems, options):
        return {"verify": options.used_by("verify")}
    kind = "permute" if protocol.permute and not ranks_only else "rank"
    found = {kind: options.used_by(kind)}
    if protocol.permute and not protocol.gallery and not ranks_only:
        found[kind] = replace(found[kind], by=(), covariates=None, columns=())
    if protocol.pairs or not (ranks_only or any(isinstance(s, PairScores) for s in systems)):
        # The ranks settle the direction, over all probe sets at once.
        settled = options.allow_worse_than_chance or not protocol.pairs
        found["verify"] = replace(
            options.used_by("verify"), rank=(1,), allow_worse_than_chance=settled
        )
    return found


def _is_closed_search(protocol: Protocol, systems: Sequence[Scores], options: Options) -> bool:
    if options.scores or options.genuine or protocol.galleries or options.failures == "drop":
        return False
    if protocol.permute or protocol.pairs:
        return bool(protocol.permute or protocol.gallery)
    if lists := [scores for scores in systems if isinstance(scores, PairScores)]:
        return options.failures == "miss" or any(scores.best_candidates for scores in lists)
    return identify(protocol, systems, id_width=options.id_width).all_mated()


@dataclass
class _Verifying:
    inputs: Inputs
    options: Options
    inference: Inference
    workers: Workers

    def verify(self) -> Results:
        self.protocol, self.subject_folder = self.inputs.protocol, self.options.subject_folder
        says_who = (
            self.protocol.subjects or self.subject_folder is not None or self.options.id_width
        )
        reading = replace(self.inputs.reading, subjects_of=self._subjects_of if says_who else None)
        plan = self._of_pairs() if self.protocol.pairs else self._of_scores(reading)
        sources = {job.own.algorithm: job.scores.source for job in plan.sets[0].jobs}
        points = OperatingPoints.of(self.options, bool(self.protocol.pairs))
        development = {
            label: Development.of(self._relabelled(scores), points.fmrs, self.options)
            for label, scores in self.inputs.score_files.open_dev(sources, reading).items()
        }
        return verification(
            plan,
            self.options,
            self.inference,
            points,
            development,
            self.workers,
            self.inputs.covariates,
        )

    def _relabelled(self, scores: Scores | UnnamedScores) -> Scores | UnnamedScores:
        """Development scores, with the people that the user states for them, if any."""
        if not isinstance(scores, Scores):
            return scores
        known, sides = self.protocol.subjects, (scores.rows, scores.columns)
        if self.subject_folder is not None:
            people = [by_folder(side.names, scores.source, self.subject_folder) for side in sides]
        elif known and (not scores.rows.subjects or max(known.index.match(scores.probes)) >= 0):
            people = list(map(known.subjects_of, sides))
        else:
            return scores
        rows, columns = (replace(side, subjects=who) for side, who in zip(sides, people))
        return replace(scores, rows=rows, columns=columns, subjects_inferred=False)

    def _of_pairs(self) -> Plan:
        self.inference.begin(list(self.inputs.opened))
        lists, failures = self.protocol.pairs, self.options.failures
        found = {
            label: in_order(each, lists, failures) if isinstance(each, Scores) else each
            for label, each in self.inputs.opened.items()
        }
        return plan_pairs(found, self.protocol, self.options)

    def _of_scores(self, reading: ReadOptions) -> Plan:
        systems, lists, protocol = (
            self.inputs.systems,
            self.inputs.score_files.open(reading),
            self.protocol,
        )
        require_distinct_labels(systems, lists)
        self.inference.begin([*systems, *lists])
        if not systems:
            protocol = with_subject_folder(protocol, self.subject_folder, [*lists.values()])
        return plan_scores({**systems, **lists}, protocol, self.options, as_lists=not systems)

    def _subjects_of(self, samples: Samples) -> list[str]:
        if self.protocol.subjects:
            return self.protocol.subjects.subjects_of(samples)
        if self.subject_folder is None:
            return list(map(prefix_rule(self.options.id_width), samples.names))
        return by_folder(samples.names, samples.source, self.subject_folder)


def _of_the_pairs(
    protocol: Protocol, files: ScoreFiles, wanted: list[str], columns: str | None
) -> Covariates:
    tables = [Path(each.source) for each in protocol.pair_samples()] or [*files.scores.values()][:1]
    if not tables:
        raise UsageError(f"{Option('by')} names a column of a table. Give {Option('covariates')}.")
    from csueval.formats.lists.pair_covariates import read_pair_covariates
    from csueval.formats.lists.pair_lists import LIST_ROLES
    from csueval.formats.scores.pair_headings import ROLES

    return read_pair_covariates(tables, wanted, LIST_ROLES if protocol.pairs else ROLES, columns)


def _source(scores: OpenedSystem) -> str:
    return (scores if isinstance(scores, Scores) else next(iter(scores.values()))).source


def with_subject_folder(
    protocol: Protocol, level: int | None, systems: Sequence[OpenedSystem | UnnamedScores]
) -> Protocol:
    if level is None:
        return protocol
    if not systems:
        return with_folders_as_subjects(protocol, level, [], protocol.source)
    first = systems[0]
    if isinstance(first, UnnamedScores):
        raise UsageError(f"{first.source} names no images. Leave out {Option('subject_folder')}.")
    names = [*first.probes, *first.gallery] if isinstance(first, Scores) else []
    return with_folders_as_subjects(protocol, level, names, _source(first))
