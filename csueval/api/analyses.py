"""The analyses."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from csueval.api.given import Files, as_path, labelled, labelled_paths, paths
from csueval.api.results import Results, printable
from csueval.core.errors import UsageError
from csueval.core.protocol import Protocol
from csueval.core.scores import Scores
from csueval.core.trainings import system_of
from csueval.core.workers import Workers
from csueval.evaluate.verification.operating_points import OperatingPoints
from csueval.formats.lists.protocol import ProbeSets
from csueval.formats.lists.samples import Listed
from csueval.study.analysis import Analysis
from csueval.study.score_files import ScoreFiles

Matrices: TypeAlias = Scores | Path | str | Sequence[Scores | Path | str] | Mapping[str, Any]


def compare(
    matrices: Matrices,
    protocol: Protocol | Path | str | None = None,
    *,
    subjects: Listed | Sequence[Listed] | None = None,
    rank: int = 1,
    trials: int = 10_000,
    seed: int = 0,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    gap: float | None = None,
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
        The keys of a dict label the algorithms. A list under one key is several trainings.
    protocol : Protocol or path, optional
        Without one, each row is a probe against all the columns.
    subjects : ImageList or path, or a list of them, optional
        Who is who.
    rank : int
        The rank that counts as found. Ties count against the probe.
    trials, seed : int
        Of the permutation test.
    baseline : str, optional
        Compare each algorithm with this one, and not all pairs.
    confidence_level : float
        Of the intervals and findings. CSU's lower and upper stay at 95 %.
    gap : float, optional
        Say roughly how many people it takes to show a gap of this size, such as 0.01.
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
        labelled(matrices),
        protocol,
        subjects=subjects,
        baseline=baseline,
        confidence_level=confidence_level,
        gap=gap,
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
    subjects: Listed | Sequence[Listed] | None = None,
    names: Path | str | None = None,
    templates: Files = (),
    rank: int | Sequence[int] = 1,
    map: bool = False,
    exclude_same: str | None = None,
    rules: str | None = None,
    per_probe: bool = False,
    covariates: Path | str | None = None,
    by: Sequence[str] = (),
    columns: str | None = None,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    gap: float | None = None,
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    id_width: int | None = None,
    subject_folder: int | None = None,
) -> Results:
    """Recognition rates for a gallery and probe sets, as csu-rank.

    Parameters
    ----------
    matrices, protocol, subjects
    baseline, confidence_level, gap, failures, allow_worse_than_chance, id_width, subject_folder
        As for `compare`. A file of embeddings serves as a matrix, of cosine distances.
    gallery : ImageList or path, optional
    probes : ImageList or path, or a dict of them, optional
        With `gallery`, in place of a protocol.
    names : path, optional
        The names of the embeddings' rows, in order.
    templates : path, or a list of them
        Lists of the images of each template, into which the embeddings are pooled.
    rank : int, or a list of them
    map : bool
        Also give the mean average precision.
    exclude_same : str, optional
        A column of `covariates`. A mate does not count if it has its probe's value there.
    rules : {"market1501"}, optional
        Follow this benchmark's rules, with people and cameras from the names.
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
        labelled(matrices),
        protocol,
        gallery=gallery,
        probes=probes,
        subjects=subjects,
        names=as_path(names),
        templates=paths(templates),
        exclude_same=exclude_same,
        covariates=covariates,
        by=by,
        columns=columns,
        baseline=baseline,
        confidence_level=confidence_level,
        gap=gap,
        failures=failures,
        allow_worse_than_chance=allow_worse_than_chance,
        id_width=id_width,
        subject_folder=subject_folder,
    )
    return printable(analysis.rank(rank, per_probe, map, rules))


def permute(
    matrices: Matrices,
    images: Listed | None = None,
    *,
    rank: int = 1,
    trials: int = 10_000,
    seed: int = 0,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    gap: float | None = None,
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    subject_folder: int | None = None,
    jobs: int | None = None,
) -> Results:
    """CSU's permutation test, over many choices of probe and gallery, as csu-permute.

    Parameters
    ----------
    matrices, rank, trials, seed
    baseline, confidence_level, gap, failures, allow_worse_than_chance, subject_folder, jobs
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
        labelled(matrices),
        listed=images,
        baseline=baseline,
        confidence_level=confidence_level,
        gap=gap,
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
    gallery: ProbeSets | None = None,
    probes: ProbeSets | None = None,
    subjects: Listed | Sequence[Listed] | None = None,
    pairs: Files = (),
    names: Path | str | None = None,
    templates: Files = (),
    scores: Files = (),
    genuine: Files = (),
    impostor: Files = (),
    dev: Files = (),
    similarity: bool | None = None,
    columns: str | Sequence[str] | None = None,
    fmrs: Sequence[float] = (),
    fars: Sequence[float] = (),
    dcfs: Sequence[float] = (),
    fpirs: Sequence[float] = (),
    threshold: float | None = None,
    rank: int = 1,
    covariates: Path | str | None = None,
    by: Sequence[str] = (),
    suspects: bool = False,
    curve: bool = False,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    gap: float | None = None,
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    id_width: int | None = None,
    subject_folder: int | None = None,
    jobs: int | None = None,
) -> Results:
    """Error rates for verification and open-set search, and who has fewer errors, as csu-verify.

    Parameters
    ----------
    matrices, protocol, probes, subjects, names, templates
    baseline, confidence_level, gap, allow_worse_than_chance, id_width, subject_folder, jobs
        As for `rank` and `compare`. A list of pairs from `load` serves as a matrix.
    gallery : ImageList or path, or a dict of them, optional
        Several are searched one by one.
    pairs : path, or a list or dict of them
        Benchmarks' lists of pairs. A matrix may then be a file of scores too, by name or in order.
    scores : path, or a list or dict of them
        Tables of scores with labels or subjects.
    genuine, impostor : path, or a list or dict of them
        Files with one kind of score each, paired by their labels or else by their order.
    dev : path, or a list or dict of them
        Each system's scores on a development set. They fix a threshold at each of `fmrs` or, with
        none, at the EER.
    similarity : bool
        Whether larger is more alike in those lists.
    columns : str or list, optional
        The roles of their columns, as ``label,-,probe,gallery,score`` or ``score=sc``; and those of
        the pairs.
    fmrs, fpirs : sequence of float
        Where to report the FNMR and the FNIR; by default, at powers of ten.
    fars : sequence of float
        As `fmrs`, but shown as the TAR at a FAR.
    dcfs : sequence of float
        The priors at which to report the minDCF.
    threshold : float, optional
        Also report at this score. A score at a threshold is accepted.
    rank : int
        The rank that counts as found in open-set search.
    covariates : path, optional
    by : list of str
        Compare the groups of these columns, of that table or else of the pairs' own.
    suspects : bool
        List the people whom every system confuses, and the pictures on which every system fails.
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
    named, mates = labelled_paths(scores), labelled_paths(genuine)
    if isinstance(impostor, Mapping):
        if (others := labelled_paths(impostor)).keys() != mates.keys():
            raise UsageError("genuine and impostor must have the same labels.")
        impostor = [others[label] for label in mates]
    fixing: list[tuple[str | None, Path]] = [(None, path) for path in paths(dev)]
    if isinstance(dev, Mapping):
        fixing = [(system_of(name), path) for name, path in labelled_paths(dev).items()]
    analysis = Analysis.open(
        labelled(matrices),
        protocol,
        gallery=gallery,
        probes=probes,
        subjects=subjects,
        pairs=labelled_paths(pairs),
        names=as_path(names),
        templates=paths(templates),
        files=ScoreFiles(named, mates, paths(impostor), dev=fixing),
        similarity=similarity,
        covariates=covariates,
        by=by,
        columns=columns,
        baseline=baseline,
        confidence_level=confidence_level,
        gap=gap,
        failures=failures,
        allow_worse_than_chance=allow_worse_than_chance,
        id_width=id_width,
        subject_folder=subject_folder,
        workers=Workers(jobs),
    )
    where: dict[str, Any] = {"fpirs": fpirs, "threshold": threshold, "rank": rank, "priors": dcfs}
    points = OperatingPoints.of(
        fmrs, fars, bool(analysis.protocol.pairs), curve=curve, suspects=suspects, **where
    )
    return printable(analysis.verify(points))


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
        labelled(matrices),
        listed=images,
        failures=failures,
        allow_worse_than_chance=allow_worse_than_chance,
        subject_folder=subject_folder,
    )
    return printable(analysis.crossval(folds=folds, runs=runs, k=k, seed=seed))
