"""Opening what an analysis needs, and running it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from csueval.core import limits
from csueval.core.covariates import Covariates
from csueval.core.errors import InputError, Option, UsageError, choose
from csueval.core.identity import own_list, relabelled
from csueval.core.lookup import in_order
from csueval.core.protocol import Protocol
from csueval.core.results import Results
from csueval.core.same_person import by_folder, prefix_rule
from csueval.core.samples import Samples
from csueval.core.scores import Scores, UnnamedScores
from csueval.core.trainings import require_distinct_labels
from csueval.core.workers import ALL_CORES, Workers, at_most
from csueval.evaluate.identification.crossval import cross_validation
from csueval.evaluate.identification.rank import rank_probes
from csueval.evaluate.identification.retrieval import Retrieval
from csueval.evaluate.identification.whole_protocol import identification, with_list_to_permute
from csueval.evaluate.inference import Inference
from csueval.evaluate.rules import Rules
from csueval.evaluate.verification.development import Development
from csueval.evaluate.verification.jobs import Plan, plan_scores
from csueval.evaluate.verification.operating_points import OperatingPoints
from csueval.evaluate.verification.pair_jobs import plan_pairs
from csueval.evaluate.verification.verify import verification
from csueval.formats.lists.covariates import read_covariates
from csueval.formats.lists.protocol import (
    ProbeSets,
    open_protocol,
    with_folders_as_subjects,
)
from csueval.formats.lists.samples import Listed
from csueval.formats.scores.files import files_of
from csueval.formats.scores.raw import ReadOptions
from csueval.formats.whose_columns import whose_columns
from csueval.study.opening import OpenedSystem, Systems, open_systems, require_direction_if_needed
from csueval.study.score_files import ScoreFiles

NO_FILES = ScoreFiles({}, {}, ())


@dataclass(frozen=True)
class Analysis:
    """`reading` is what the user says of the tables of scores."""

    opened: Mapping[str, OpenedSystem]
    protocol: Protocol
    rules: Rules
    inference: Inference
    covariates: Covariates | None
    workers: Workers
    subject_folder: int | None
    exclude_same: Covariates | None
    reading: ReadOptions
    score_files: ScoreFiles
    other_files: Sequence[Path | str]

    @classmethod
    def open(
        cls,
        systems: Systems,
        protocol: Protocol | Path | str | None = None,
        *,
        gallery: ProbeSets | None = None,
        probes: ProbeSets | None = None,
        listed: Listed | None = None,
        subjects: Listed | Sequence[Listed] | None = None,
        pairs: Mapping[str, Path] | None = None,
        templates: Sequence[Path] = (),
        names: Path | None = None,
        similarity: bool | None = None,
        files: ScoreFiles = NO_FILES,
        covariates: Path | str | None = None,
        by: Sequence[str] = (),
        exclude_same: str | None = None,
        baseline: str | None = None,
        confidence_level: float = 0.95,
        gap: float | None = None,
        failures: str = "refuse",
        allow_worse_than_chance: bool = False,
        id_width: int | None = None,
        subject_folder: int | None = None,
        columns: str | Sequence[str] | None = None,
        workers: Workers = ALL_CORES,
    ) -> "Analysis":
        """Each of `columns` is for the pairs, the systems or the covariates, as its roles show."""
        rules = Rules(failures, allow_worse_than_chance, id_width)
        limits.require_few_systems(len(systems) + len(files.scores) + len(files.genuine))
        of_pairs, columns, of_covariates = whose_columns(columns, bool(pairs), bool(covariates))
        if exclude_same and not covariates:
            raise UsageError(
                f"{Option('exclude_same')} names a column of a table. Give {Option('covariates')}."
            )
        lists = open_protocol(
            protocol,
            gallery,
            probes,
            listed,
            subjects,
            subject_folder,
            pairs=pairs,
            templates=templates,
            columns=of_pairs,
        )
        if columns and covariates and not (lists.pairs or files.paths):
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
        reading = ReadOptions(similarity=similarity, columns=columns)
        only_for_embeddings = ["names"] if names else []
        if templates and not (lists.templates and lists.templates.samples.subjects):
            only_for_embeddings.append("templates")
        with at_most(workers.jobs):
            opened, directed = open_systems(
                systems, lists, reading, names, rules.failures, workers, only_for_embeddings
            )
        require_direction_if_needed(similarity, needed=directed or files.need_direction)
        wanted, levels, occasions = list(map(str, np.ravel(by))), None, None
        if wanted and not covariates:
            levels = _of_the_pairs(lists, files, wanted, of_pairs if lists.pairs else columns)
        if covariates and (wanted or not exclude_same):
            levels = read_covariates(Path(covariates), wanted, of_covariates)
        if covariates and exclude_same:
            occasions = read_covariates(Path(covariates), [exclude_same], of_covariates)
        lists_of_people = subjects if isinstance(subjects, list | tuple) else ()
        return cls(
            opened,
            _with_subjects(lists, subject_folder, opened),
            rules,
            Inference(confidence_level, baseline, gap),
            levels,
            workers,
            subject_folder,
            occasions,
            reading,
            files,
            [file for file in (names, *lists_of_people) if isinstance(file, Path | str)],
        )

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

    def files(self) -> list[Path | str]:
        """All that it reads."""
        scores = [file for each in self.opened.values() for file in files_of(Path(_source(each)))]
        tables = [each.source for each in (self.covariates, self.exclude_same) if each]
        return [
            *self.protocol.sources(),
            *scores,
            *tables,
            *self.score_files.paths,
            *self.other_files,
        ]

    def rank(
        self,
        rank: int | Sequence[int] = 1,
        per_probe: bool = False,
        precision: bool = False,
        rules: str | None = None,
    ) -> Results:
        """`rules` are a benchmark's own."""
        retrieval = Retrieval(sorted(set(np.ravel(rank).tolist())) or [1], precision)
        if rules and choose(rules, ["market1501"], "rules"):
            if self.exclude_same or self.protocol.subjects or self.rules.id_width:
                raise UsageError(
                    f"{Option('rules', rules)} reads people and cameras from the names. Leave out "
                    "the other options that tell them."
                )
            retrieval = retrieval.as_market()
        elif self.exclude_same:
            (column,) = self.exclude_same.columns
            retrieval = replace(
                retrieval, occasions=partial(self.exclude_same.stated, column), column=column
            )
        given = self.systems, self.protocol, self.rules, self.inference, retrieval
        return rank_probes(*given, covariates=self.covariates, per_probe=per_probe)

    def compare(self, **settings: Any) -> Results:
        """Whatever the protocol allows. The `settings` are those of `identification`."""
        given = self.systems, self.protocol, self.rules, self.inference
        with at_most(self.workers.jobs):
            return identification(
                *given, covariates=self.covariates, workers=self.workers, **settings
            )

    def permute(self, **settings: Any) -> Results:
        protocol = with_list_to_permute(self.protocol, self.systems)
        return replace(self, protocol=protocol).compare(**settings)

    def crossval(self, **settings: int) -> Results:
        listed = self.protocol.permute or own_list(list(self.systems.values()))
        images = relabelled(listed, self.protocol.subjects)
        return cross_validation(self.systems, images, rules=self.rules, **settings)

    def verify(self, points: OperatingPoints) -> Results:
        says_who = self.protocol.subjects or self.subject_folder is not None or self.rules.id_width
        reading = replace(self.reading, subjects_of=self._subjects_of if says_who else None)
        with at_most(self.workers.jobs):
            plan = self._of_pairs() if self.protocol.pairs else self._of_scores(reading)
            sources = {job.own.algorithm: job.scores.source for job in plan.sets[0].jobs}
            development = {
                label: Development.of(self._relabelled(scores), points.fmrs, self.rules)
                for label, scores in self.score_files.open_dev(sources, reading).items()
            }
            return verification(
                plan, self.rules, self.inference, points, development, self.workers, self.covariates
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
        self.inference.begin(list(self.opened))
        lists, failures = self.protocol.pairs, self.rules.failures
        found = {
            label: in_order(each, lists, failures) if isinstance(each, Scores) else each
            for label, each in self.opened.items()
        }
        return plan_pairs(found, self.protocol, self.rules)

    def _of_scores(self, reading: ReadOptions) -> Plan:
        systems, lists, protocol = self.systems, self.score_files.open(reading), self.protocol
        require_distinct_labels(systems, lists)
        self.inference.begin([*systems, *lists])
        if not systems:
            protocol = _with_subjects(protocol, self.subject_folder, lists)
        return plan_scores({**systems, **lists}, protocol, self.rules, as_lists=not systems)

    def _subjects_of(self, samples: Samples) -> list[str]:
        if self.protocol.subjects:
            return self.protocol.subjects.subjects_of(samples)
        if self.subject_folder is None:
            return list(map(prefix_rule(self.rules.id_width), samples.names))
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


def _with_subjects(
    protocol: Protocol, level: int | None, systems: Mapping[str, OpenedSystem | UnnamedScores]
) -> Protocol:
    if level is None or not systems:
        return protocol
    first = next(iter(systems.values()))
    if isinstance(first, UnnamedScores):
        raise UsageError(f"{first.source} names no images. Leave out {Option('subject_folder')}.")
    names = [*first.probes, *first.gallery] if isinstance(first, Scores) else []
    return with_folders_as_subjects(protocol, level, names, _source(first))
