"""The analyses."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from csueval.api.results import Results, printable
from csueval.core.errors import UsageError
from csueval.core.protocol import Protocol
from csueval.core.scores import Scores
from csueval.core.workers import Workers
from csueval.evaluate.operating_points import OperatingPoints
from csueval.formats.lists.protocol import ProbeSets
from csueval.formats.lists.samples import Listed
from csueval.formats.scores.files import label_files
from csueval.study.analysis import Analysis, ScoreFiles, Systems

Matrices: TypeAlias = Scores | Path | str | Sequence[Scores | Path | str] | Systems
Files: TypeAlias = Path | str | Sequence[Path | str] | Mapping[str, Path | str]


def compare(
    matrices: Matrices,
    protocol: Protocol | Path | str | None = None,
    *,
    subjects: Listed | None = None,
    rank: int = 1,
    trials: int = 10_000,
    seed: int = 0,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    id_width: int | None = None,
    subject_folder: int | None = None,
    jobs: int | None = None,
) -> Results:
    """All that a protocol allows: the rates for its probe sets, and its permutation test.

    Parameters
    ----------
    matrices : Matrix or path, or a list or dict of them
        The keys of a dict label the algorithms.
    protocol : Protocol or path, optional
        Without one, each row is a probe against all the columns.
    subjects : ImageList or path, optional
        Who is who.
    rank : int
        The rank that counts as found. Ties count against the probe.
    trials, seed : int
        Of the permutation test.
    baseline : str, optional
        Compare each algorithm with this one, and not all pairs.
    confidence_level : float
        Of the intervals and findings. CSU's lower and upper stay at 95 %.
    failures : {"refuse", "miss"}
        Refuse missing scores, or count them as the worst.
    allow_worse_than_chance : bool
        Accept scores that look reversed.
    id_width : int, optional
        The leading characters of a name that tell the subject, where nothing states it. By default
        5, if a number ends there.
    subject_folder : int, optional
        The folder of each name that is its subject: 1 is the top one, and -1 the file's own.
    jobs : int, optional
        Threads; by default, all cores.

    Examples
    --------
    >>> results = csueval.compare({"old": old, "new": new}, confidence_level=0.99)
    >>> results.to_dict()["comparisons"][0]["finding"]
    'new'
    """
    analysis = Analysis.open(
        _labelled(matrices),
        protocol,
        subjects=subjects,
        baseline=baseline,
        confidence_level=confidence_level,
        failures=failures,
        allow_worse_than_chance=allow_worse_than_chance,
        id_width=id_width,
        subject_folder=subject_folder,
        workers=Workers(jobs),
    )
    return printable(analysis.compare(rank=rank, trials=trials, seed=seed))


def rank(
    matrices: Matrices,
    protocol: Protocol | Path | str | None = None,
    *,
    gallery: Listed | None = None,
    probes: ProbeSets | None = None,
    subjects: Listed | None = None,
    rank: int = 1,
    per_probe: bool = False,
    covariates: Path | str | None = None,
    by: Sequence[str] = (),
    columns: str | None = None,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    id_width: int | None = None,
    subject_folder: int | None = None,
) -> Results:
    """Recognition rates for a gallery and probe sets, as csu-rank.

    Parameters
    ----------
    matrices, protocol, subjects, rank
    baseline, confidence_level, failures, allow_worse_than_chance, id_width, subject_folder
        As for `compare`.
    gallery : ImageList or path, optional
    probes : ImageList or path, or a dict of them, optional
        With `gallery`, in place of a protocol.
    per_probe : bool
        Also give the rank of each probe.
    covariates : path, optional
    by : list of str
        A table of properties of the images or people, and its columns to break the rates down by.
    columns : str, optional
        Which column says whom a row is about, as ``subject=who`` or ``image=shot``.

    Examples
    --------
    >>> csueval.rank(new, rank=5).to_dict()["results"][0]["probes"]
    120
    """
    analysis = Analysis.open(
        _labelled(matrices),
        protocol,
        gallery=gallery,
        probes=probes,
        subjects=subjects,
        covariates=covariates,
        by=by,
        columns=columns,
        baseline=baseline,
        confidence_level=confidence_level,
        failures=failures,
        allow_worse_than_chance=allow_worse_than_chance,
        id_width=id_width,
        subject_folder=subject_folder,
    )
    return printable(analysis.rank(rank, per_probe))


def permute(
    matrices: Matrices,
    images: Listed | None = None,
    *,
    rank: int = 1,
    trials: int = 10_000,
    seed: int = 0,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    subject_folder: int | None = None,
    jobs: int | None = None,
) -> Results:
    """CSU's permutation test, over many choices of probe and gallery, as csu-permute.

    Parameters
    ----------
    matrices, rank, trials, seed
    baseline, confidence_level, failures, allow_worse_than_chance, subject_folder, jobs
        As for `compare`.
    images : ImageList or path, optional
        Two or more of each subject. By default, all that the first matrix knows the subjects of.

    Examples
    --------
    >>> results = csueval.permute({"new": new, "old": old}, trials=1000)
    >>> results.to_dict()["permutation_comparisons"][0]["p_greater"] > 0.99
    True
    """
    analysis = Analysis.open(
        _labelled(matrices),
        listed=images,
        baseline=baseline,
        confidence_level=confidence_level,
        failures=failures,
        allow_worse_than_chance=allow_worse_than_chance,
        subject_folder=subject_folder,
        workers=Workers(jobs),
    )
    return printable(analysis.permute(rank=rank, trials=trials, seed=seed))


def verify(
    matrices: Matrices = (),
    protocol: Protocol | Path | str | None = None,
    *,
    gallery: Listed | None = None,
    probes: ProbeSets | None = None,
    subjects: Listed | None = None,
    scores: Files = (),
    genuine: Files = (),
    impostor: Files = (),
    similarity: bool | None = None,
    columns: str | None = None,
    fmrs: Sequence[float] = (),
    fpirs: Sequence[float] = (),
    threshold: float | None = None,
    rank: int = 1,
    curve: bool = False,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    id_width: int | None = None,
    subject_folder: int | None = None,
    jobs: int | None = None,
) -> Results:
    """Error rates for verification and open-set search, and who has fewer errors, as csu-verify.

    Parameters
    ----------
    matrices, protocol, gallery, probes, subjects
    baseline, confidence_level, allow_worse_than_chance, id_width, subject_folder, jobs
        As for `rank` and `compare`. A list of pairs from `load` serves as a matrix.
    scores : path, or a list or dict of them
        Tables of scores with labels or subjects.
    genuine, impostor : path, or a list or dict of them
        Files with one kind of score each, paired by their labels or else by their order.
    similarity : bool
        Whether larger is more alike in those lists.
    columns : str, optional
        The roles of their columns, as ``label,-,probe,gallery,score`` or ``score=sc``.
    fmrs, fpirs : sequence of float
        Where to report the FNMR and the FNIR; by default, at powers of ten.
    threshold : float, optional
        Also report at this score. A score at a threshold is accepted.
    rank : int
        The rank that counts as found in open-set search.
    curve : bool
        Also give the DET curves.
    failures : {"refuse", "miss", "drop"}
        Refuse missing scores, count them as the worst, or leave them out for every algorithm.

    Examples
    --------
    >>> results = csueval.verify({"old": old, "new": new}, fmrs=[0.01])
    >>> [(row["measure"], row["finding"]) for row in results.to_dict()["comparisons"]]
    [('eer', 'new'), ('fnmr', 'new')]
    """
    points = OperatingPoints(fmrs, fpirs, threshold, rank, curve)
    named, mates = ({k: Path(v) for k, v in _labelled(each).items()} for each in (scores, genuine))
    others = [impostor] if isinstance(impostor, Path | str) else impostor
    if isinstance(others, Mapping):
        if others.keys() != mates.keys():
            raise UsageError("genuine and impostor must have the same labels.")
        others = [others[label] for label in mates]
    lists = ScoreFiles(named, mates, list(map(Path, others)), similarity, columns)
    analysis = Analysis.open(
        _labelled(matrices),
        protocol,
        gallery=gallery,
        probes=probes,
        subjects=subjects,
        baseline=baseline,
        confidence_level=confidence_level,
        failures=failures,
        allow_worse_than_chance=allow_worse_than_chance,
        id_width=id_width,
        subject_folder=subject_folder,
        workers=Workers(jobs),
    )
    return printable(analysis.verify(points, lists))


def crossval(
    matrices: Matrices,
    images: Listed | None = None,
    *,
    folds: int = 10,
    runs: int = 20,
    k: int = 1,
    seed: int = 0,
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    subject_folder: int | None = None,
) -> Results:
    """Cross-validate a nearest-neighbour classifier, as csu-crossval.

    Parameters
    ----------
    matrices, images, seed, failures, allow_worse_than_chance, subject_folder
        As for `permute`.
    folds, runs : int
        Each run draws new folds.
    k : int
        The neighbours that vote. A tied vote goes to the nearest.

    Examples
    --------
    >>> len(csueval.crossval(new, runs=5).to_dict()["results"][0]["rates"])
    5
    """
    analysis = Analysis.open(
        _labelled(matrices),
        listed=images,
        failures=failures,
        allow_worse_than_chance=allow_worse_than_chance,
        subject_folder=subject_folder,
    )
    return printable(analysis.crossval(folds=folds, runs=runs, k=k, seed=seed))


def _labelled(given: Any) -> dict[str, Any]:
    """A file is labelled by its stem, and a matrix by its algorithm and, if need be, its place."""
    if isinstance(given, Mapping):
        return {str(label): one for label, one in given.items()}
    each = given if isinstance(given, list | tuple) else [given]
    if all(isinstance(one, Path | str) for one in each):
        return label_files(list(map(str, each)))
    if not all(isinstance(one, Scores) for one in each):
        raise UsageError(
            "give paths, or matrices from csueval.from_distances and the like, or a dict that "
            "labels them."
        )
    labels = [one.provenance.get("algorithm", "matrix") for one in each]
    if len(set(labels)) < len(labels):
        labels = [f"{label} {place}" for place, label in enumerate(labels, 1)]
    return dict(zip(labels, each))
