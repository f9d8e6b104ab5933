"""Opening what an analysis needs, and running it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from csueval.core.covariates import Covariates
from csueval.core.errors import Option, UsageError
from csueval.core.identity import own_list
from csueval.core.protocol import Protocol
from csueval.core.results import Results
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
from csueval.formats.lists.protocol import ProbeSets, open_protocol
from csueval.formats.lists.samples import Listed
from csueval.formats.scores.files import files_of, load_scores

Systems: TypeAlias = Mapping[str, Scores | Path | str]


@dataclass(frozen=True)
class Analysis:
    systems: Mapping[str, Scores]
    protocol: Protocol
    rules: Rules
    inference: Inference
    covariates: Covariates | None
    workers: Workers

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
        id_width: int = 5,
        workers: Workers = ALL_CORES,
    ) -> "Analysis":
        if by and not covariates:
            raise UsageError(
                f"{Option('by')} names columns of a table. Give {Option('covariates')}."
            )
        opened = open_protocol(protocol, gallery, probes, listed, subjects)
        return cls(
            {label: _opened(label, given, opened) for label, given in systems.items()},
            opened,
            Rules(failures, allow_worse_than_chance, id_width),
            Inference(confidence_level, baseline),
            read_covariates(Path(covariates), [by] if isinstance(by, str) else list(map(str, by)))
            if covariates
            else None,
            workers,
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
        images = self.protocol.permute or own_list(list(self.systems.values()))
        return cross_validation(self.systems, images, rules=self.rules, **settings)

    def verify(
        self, points: OperatingPoints, lists: Mapping[str, Scores | UnnamedScores] | None = None
    ) -> Results:
        """`lists` of scores are further algorithms."""
        if twice := self.systems.keys() & (lists or {}).keys():
            raise UsageError(
                f"two algorithms would be labelled '{min(twice)}'. Label one yourself."
            )
        given = {**self.systems, **(lists or {})}, self.protocol, self.rules, self.inference
        with at_most(self.workers.jobs):
            return verification(*given, points, as_lists=not self.systems, workers=self.workers)


def _opened(label: str, given: Scores | Path | str, protocol: Protocol) -> Scores:
    if isinstance(given, Path | str):
        return load_scores(given, needed=protocol.row_names())
    if not isinstance(given, Scores):
        raise UsageError(
            f"'{label}' is a {type(given).__name__}. Give a path, or a Matrix from "
            "csueval.from_distances, from_similarities or from_features."
        )
    return replace(given, source=f"the matrix '{label}'") if given.source == IN_MEMORY else given


def open_score_lists(
    scores: Mapping[str, Path],
    genuine: Mapping[str, Path],
    impostor: Sequence[Path],
    histogram: bool,
    similarity: bool | None,
) -> dict[str, Scores | UnnamedScores]:
    """The n-th file of `impostor` scores belongs to the n-th of `genuine` ones."""
    if len(genuine) != len(impostor) or (histogram and not impostor):
        raise UsageError(f"each {Option('genuine')} needs one {Option('impostor')}.")
    if (similarity is None) == bool(scores or genuine):
        raise UsageError(
            f"lists of scores, and only they, need {Option('similarity', False)} or "
            f"{Option('similarity', True)}."
        )
    if similarity is None:
        return {}
    from csueval.formats.scores.score_lists import read_score_list, read_two_kinds

    if twice := scores.keys() & genuine.keys():
        raise UsageError(f"two algorithms would be labelled '{min(twice)}'. Label one yourself.")
    lists = {label: read_score_list(path, similarity) for label, path in scores.items()}
    for (label, path), other in zip(genuine.items(), impostor):
        lists[label] = read_two_kinds(path, other, similarity, histogram)
    return lists
