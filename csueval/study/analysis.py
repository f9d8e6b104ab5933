"""Opening what an analysis needs, and running it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from csueval.core.covariates import Covariates
from csueval.core.errors import Option, UsageError
from csueval.core.identity import own_list, relabelled
from csueval.core.protocol import Protocol
from csueval.core.results import Results
from csueval.core.same_person import by_folder, prefix_rule
from csueval.core.samples import Samples
from csueval.core.scores import IN_MEMORY, Scores, UnnamedScores
from csueval.core.workers import ALL_CORES, Workers, at_most
from csueval.evaluate.crossval import cross_validation
from csueval.evaluate.identification import identification, with_list_to_permute
from csueval.evaluate.inference import Inference
from csueval.evaluate.operating_points import OperatingPoints
from csueval.evaluate.rank import rank_probes
from csueval.evaluate.search import Rules
from csueval.evaluate.verify import verification
from csueval.formats.lists.covariates import read_covariates
from csueval.formats.lists.protocol import ProbeSets, open_protocol, with_folders_as_subjects
from csueval.formats.lists.samples import Listed
from csueval.formats.scores.files import files_of, load_scores
from csueval.formats.scores.raw import ReadOptions

Systems: TypeAlias = Mapping[str, Scores | Path | str]


@dataclass(frozen=True)
class Analysis:
    systems: Mapping[str, Scores]
    protocol: Protocol
    rules: Rules
    inference: Inference
    covariates: Covariates | None
    workers: Workers
    subject_folder: int | None = None

    @classmethod
    def open(
        cls,
        systems: Systems,
        protocol: Protocol | Path | str | None = None,
        *,
        gallery: Listed | None = None,
        probes: ProbeSets | None = None,
        listed: Listed | None = None,
        subjects: Listed | None = None,
        covariates: Path | str | None = None,
        by: Sequence[str] = (),
        baseline: str | None = None,
        confidence_level: float = 0.95,
        failures: str = "refuse",
        allow_worse_than_chance: bool = False,
        id_width: int | None = None,
        subject_folder: int | None = None,
        columns: str | None = None,
        workers: Workers = ALL_CORES,
    ) -> "Analysis":
        if (by or columns) and not covariates:
            raise UsageError(
                f"{Option('by' if by else 'columns')} names columns of a table. Give "
                f"{Option('covariates')}."
            )
        opened = open_protocol(protocol, gallery, probes, listed, subjects, subject_folder)
        scores = {label: _opened(label, given, opened) for label, given in systems.items()}
        wanted = [by] if isinstance(by, str) else list(map(str, by))
        return cls(
            scores,
            _with_subjects(opened, subject_folder, scores) if scores else opened,
            Rules(failures, allow_worse_than_chance, id_width),
            Inference(confidence_level, baseline),
            read_covariates(Path(covariates), wanted, columns) if covariates else None,
            workers,
            subject_folder,
        )

    def files(self) -> list[Path | str]:
        """All that it reads."""
        scores = [file for each in self.systems.values() for file in files_of(Path(each.source))]
        return [
            *self.protocol.sources(),
            *scores,
            *([self.covariates.source] if self.covariates else []),
        ]

    def rank(self, rank: int = 1, per_probe: bool = False) -> Results:
        given = self.systems, self.protocol, self.rules, self.inference
        return rank_probes(*given, rank=rank, covariates=self.covariates, per_probe=per_probe)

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

    def verify(self, points: OperatingPoints, files: "ScoreFiles | None" = None) -> Results:
        """The `files` of scores are further algorithms."""
        says_who = self.protocol.subjects or self.subject_folder is not None or self.rules.id_width
        lists = files.open(self._subjects_of if says_who else None) if files else {}
        if twice := self.systems.keys() & lists.keys():
            raise UsageError(
                f"two algorithms would be labelled '{min(twice)}'. Label one yourself."
            )
        protocol = self.protocol
        if not self.systems:
            protocol = _with_subjects(protocol, self.subject_folder, lists)
        given = {**self.systems, **lists}, protocol, self.rules, self.inference
        with at_most(self.workers.jobs):
            return verification(*given, points, as_lists=not self.systems, workers=self.workers)

    def _subjects_of(self, samples: Samples) -> list[str]:
        if self.protocol.subjects:
            return self.protocol.subjects.subjects_of(samples)
        if self.subject_folder is None:
            return list(map(prefix_rule(self.rules.id_width), samples.names))
        return by_folder(samples.names, samples.source, self.subject_folder)


def _with_subjects(
    protocol: Protocol, level: int | None, systems: Mapping[str, Scores | UnnamedScores]
) -> Protocol:
    if level is None or not systems:
        return protocol
    first = next(iter(systems.values()))
    if isinstance(first, UnnamedScores):
        raise UsageError(f"{first.source} names no images. Leave out {Option('subject_folder')}.")
    return with_folders_as_subjects(protocol, level, [*first.probes, *first.gallery], first.source)


def _opened(label: str, given: Scores | Path | str, protocol: Protocol) -> Scores:
    if isinstance(given, Path | str):
        return load_scores(given, needed=protocol.row_names())
    if not isinstance(given, Scores):
        raise UsageError(
            f"'{label}' is a {type(given).__name__}. Give a path, or a Matrix from "
            "csueval.from_distances, from_similarities or from_features."
        )
    return replace(given, source=f"the matrix '{label}'") if given.source == IN_MEMORY else given


@dataclass(frozen=True)
class ScoreFiles:
    """Lists of scores. The n-th file of `impostor` scores belongs to the n-th of `genuine` ones."""

    scores: Mapping[str, Path]
    genuine: Mapping[str, Path]
    impostor: Sequence[Path]
    similarity: bool | None
    columns: str | None = None
    histogram: bool = False

    def __post_init__(self) -> None:
        if len(self.genuine) != len(self.impostor) or (self.histogram and not self.impostor):
            raise UsageError(f"each {Option('genuine')} needs one {Option('impostor')}.")
        if (self.similarity is None) == bool(self.paths):
            raise UsageError(
                f"lists of scores, and only they, need {Option('similarity', False)} or "
                f"{Option('similarity', True)}."
            )
        if self.columns and not self.paths:
            raise UsageError(f"{Option('columns')} is for lists of scores. Leave it out.")
        if twice := self.scores.keys() & self.genuine.keys():
            raise UsageError(
                f"two algorithms would be labelled '{min(twice)}'. Label one yourself."
            )

    @property
    def paths(self) -> list[Path]:
        return [*self.scores.values(), *self.genuine.values(), *self.impostor]

    def open(
        self, subjects_of: Callable[[Samples], list[str]] | None
    ) -> dict[str, Scores | UnnamedScores]:
        if not self.paths:
            return {}
        from csueval.formats.scores.one_kind import read_two_kinds
        from csueval.formats.scores.score_lists import read_score_list

        reading = ReadOptions(
            similarity=self.similarity, columns=self.columns, subjects_of=subjects_of
        )
        lists = {label: read_score_list(path, reading) for label, path in self.scores.items()}
        for (label, path), other in zip(self.genuine.items(), self.impostor):
            lists[label] = read_two_kinds(path, other, reading, self.histogram)
        return lists
