"""The analyses."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from csueval.api.given import Data, Several, systems_and_options
from csueval.api.results import Results, printable
from csueval.core.protocol import Protocol
from csueval.core.workers import Workers
from csueval.formats.checksums import input_notes
from csueval.tools.analysis import analyse, open_inputs


def rank(
    matrices: Several,
    protocol: Protocol | Path | str | None = None,
    *,
    gallery: Data = None,
    probes: Several = None,
    subjects: Several = None,
    names: Data = None,
    templates: Several = (),
    rank: int | Sequence[int] = 1,
    map: bool = False,
    ranked: str | None = None,
    gallery_size: int | Sequence[int] = (),
    distractors: Several = (),
    exclude_same: str | None = None,
    rules: str | None = None,
    per_probe: bool = False,
    covariates: Data = None,
    by: Sequence[str] = (),
    columns: str | None = None,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    gap: float | None = None,
    mean: bool = False,
    select: bool = False,
    require: str | Sequence[str] = (),
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    id_width: int | None = None,
    subject_folder: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Results:
    """Compare recognition rates for a gallery and probe sets, as csu-rank.

    Parameters
    ----------
    matrices : Matrix, embeddings or path, or a list or dict of them
        The keys of a dict label the algorithms. A list under one key is several runs.
        Embeddings are compared by cosine.
    protocol : Protocol or path, optional
        Without one, each row is a probe against all the columns.
    subjects : ImageList or path, or a list of them, optional
        Who is who. For embeddings it may be just the subject of each row.
    baseline : str, optional
        Compare each algorithm with this one, and not all pairs.
    confidence_level : float
        Of the confidence intervals and significance tests. CSU's lower and upper stay at 95%.
    gap : float, optional
        Estimate how many subjects it takes to detect this difference; 0.01 is one point.
    mean : bool
        Also give the mean over the sets, with its interval and tests.
    select : bool
        Choose among checkpoints or settings: give those that cannot be told from the best, and its
        lead over the baseline, corrected for the choice.
    require : str, or a list of them
        Requirements, such as ``rank@1>=0.9``, ``fnmr@1e-3<=15%`` or ``eer<=1.1*old``. Their
        verdicts are in `Results.to_dict`.
    failures : {"refuse", "miss"}
        Refuse missing scores, or count them as the worst.
    allow_worse_than_chance : bool
        Accept scores that look reversed.
    id_width : int, optional
        The leading characters of a name that tell the subject, where nothing states it. By default
        5, if a number ends there.
    subject_folder : int, optional
        The folder of each name that is its subject: 1 is the top one, and -1 the file's own.
    scheduler : str, optional
        The address of a Dask cluster, which is to compare the embeddings.
    jobs : int, optional
        Threads; by default, all cores.
    gallery : ImageList or path, optional
    probes : ImageList or path, or a dict of them, optional
        With `gallery`, in place of a protocol.
    names : path, optional
        The names of the embeddings' rows, in order.
    templates : path, or a list of them
        Lists of the images of each template, into which the embeddings are pooled.
    rank : int, or a list of them
        A probe is correct up to this rank. Ties count against the probe.
    map : bool
        Also give the mean average precision.
    ranked : {"subjects", "images"}
        What a rank counts. By default it is subjects, each by its nearest image.
    gallery_size : int, or a list of them
        Also give the mean rate in galleries of only so many subjects.
    distractors : embeddings or path, or a list or dict of them
        Each algorithm's embeddings of other subjects, to enlarge the gallery.
    exclude_same : str, optional
        A column of `covariates`. A mate does not count if it has its probe's value there.
    rules : {"market1501"}, optional
        Follow this benchmark's rules, with subjects and cameras from the names.
    per_probe : bool
        Also give the rank of each probe.
    covariates : path, optional
    by : list of str
        A table of properties of the images or subjects, and its columns to break the rates down by.
    columns : str, optional
        Which column says whom a row is about, as ``subject=who`` or ``image=shot``.

    Examples
    --------
    >>> csueval.rank(new, rank=5).to_dict()["results"][0]["probes"]
    120
    """
    return _analysed("rank", **locals())


def permute(
    matrices: Several,
    images: Data = None,
    *,
    protocol: Protocol | Path | str | None = None,
    subjects: Several = None,
    names: Data = None,
    templates: Several = (),
    rank: int | Sequence[int] = 1,
    map: bool = False,
    ranked: str | None = None,
    gallery_size: int | Sequence[int] = (),
    per_probe: bool = False,
    trials: int = 10_000,
    seed: int = 0,
    covariates: Data = None,
    by: Sequence[str] = (),
    columns: str | None = None,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    gap: float | None = None,
    mean: bool = False,
    select: bool = False,
    require: str | Sequence[str] = (),
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    id_width: int | None = None,
    subject_folder: int | None = None,
    jobs: int | None = None,
) -> Results:
    """CSU's permutation test, over many choices of probe and gallery, as csu-permute.

    Parameters
    ----------
    matrices, protocol, subjects, names, templates, rank, map, per_probe, covariates, by, columns
    baseline, confidence_level, gap, failures, allow_worse_than_chance, id_width, subject_folder
    ranked, gallery_size, mean, select, require, jobs
        As for `rank`. A protocol's probe sets are ranked too. The test is at the lowest rank.
    images : ImageList or path, optional
        Two or more of each subject. By default, all that the first matrix knows the subjects of.
    trials, seed : int

    Examples
    --------
    >>> results = csueval.permute({"new": new, "old": old}, trials=1000)
    >>> results.to_dict()["permutation_comparisons"][0]["p_greater"] > 0.99
    True
    """
    return _analysed("permute", **locals())


def verify(
    matrices: Several = (),
    protocol: Protocol | Path | str | None = None,
    *,
    gallery: Several = None,
    probes: Several = None,
    subjects: Several = None,
    pairs: Several = (),
    names: Data = None,
    templates: Several = (),
    scores: Several = (),
    genuine: Several = (),
    impostor: Several = (),
    histogram: bool = False,
    dev: Several = (),
    similarity: bool | None = None,
    columns: str | Sequence[str] | None = None,
    fmrs: Sequence[float] = (),
    fars: Sequence[float] = (),
    dcfs: Sequence[float] = (),
    fpirs: Sequence[float] = (),
    threshold: float | Mapping[str, float] | None = None,
    cllr: bool = False,
    llr: str | int | None = None,
    rank: int = 1,
    covariates: Data = None,
    by: Sequence[str] = (),
    suspects: bool = False,
    curve: bool = False,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    gap: float | None = None,
    mean: bool = False,
    select: bool = False,
    require: str | Sequence[str] = (),
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    id_width: int | None = None,
    subject_folder: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Results:
    """Compare error rates for verification and open-set search, as csu-verify.

    Parameters
    ----------
    matrices, protocol, probes, subjects, names, templates
    baseline, confidence_level, gap, allow_worse_than_chance, id_width, subject_folder, jobs
    mean, select, require, scheduler
        As for `rank`. A list of pairs from `load` serves as a matrix.
    gallery : ImageList or path, or a dict of them, optional
        Several are searched one by one.
    pairs : path, or a list or dict of them
        Benchmarks' lists of pairs. A matrix may then be a file of scores too, by name or in order.
    scores : path, or a list or dict of them
        Tables of scores with labels or subjects.
    genuine, impostor : path, or a list or dict of them
        Files with one kind of score each, paired by their labels or else by their order.
    histogram : bool
        Line k of `impostor` counts the score k, as PyEER allows.
    dev : path, or a list or dict of them
        Each algorithm's scores on a development set. They fix a threshold at each of `fmrs` or,
        with none, at the EER.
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
    threshold : float, or a dict of them, optional
        Report at this score, or at each algorithm's own. A score at a threshold is accepted.
    cllr : bool
        Report the minCllr and, with `dev` or folds to calibrate on, the Cllr.
    llr : {"e", 10}, optional
        The scores are log-likelihood ratios to this base. Report their Cllr.
    rank : int
        In open-set search, a probe is correct up to this rank.
    covariates : path, optional
    by : list of str
        Compare the groups of these columns, of that table or else of the pairs' own.
    suspects : bool
        List the subjects and images whose labels may be wrong.
    curve : bool
        Also give the DET curves.
    failures : {"refuse", "miss", "drop"}
        Refuse missing scores, count them as the worst, or leave them out for every algorithm.

    Examples
    --------
    >>> results = csueval.verify({"old": old, "new": new}, fmrs=[1e-2])
    >>> [(row["measure"], row["finding"]) for row in results.to_dict()["comparisons"]]
    [('eer', 'new'), ('fnmr', 'new')]
    """
    return _analysed("verify", **locals())


def crossval(
    matrices: Several,
    images: Data = None,
    *,
    subjects: Several = None,
    names: Data = None,
    templates: Several = (),
    folds: int = 10,
    runs: int = 20,
    k: int = 1,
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
    """Cross-validate a nearest-neighbour classifier, as csu-crossval.

    Parameters
    ----------
    matrices, images, subjects, names, templates, seed, baseline, confidence_level, gap
    failures, allow_worse_than_chance, id_width, subject_folder, jobs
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
    return _analysed("crossval", **locals())


def _analysed(kind: str, images: Data = None, **keywords: Any) -> Results:
    systems, options = systems_and_options(**keywords, listed=images)
    inputs = open_inputs(systems, options, workers := Workers(options.jobs))
    return printable(analyse(kind, inputs, options, workers), input_notes(inputs.files, workers))


def compare(
    matrices: Several,
    protocol: Protocol | Path | str | None = None,
    *,
    subjects: Several = None,
    rank: int = 1,
    trials: int = 10_000,
    seed: int = 0,
    baseline: str | None = None,
    confidence_level: float = 0.95,
    gap: float | None = None,
    mean: bool = False,
    select: bool = False,
    require: str | Sequence[str] = (),
    failures: str = "refuse",
    allow_worse_than_chance: bool = False,
    id_width: int | None = None,
    subject_folder: int | None = None,
    jobs: int | None = None,
) -> Results:
    """All that a protocol allows: the rates for its probe sets, and its permutation test.

    Parameters
    ----------
    matrices, protocol, subjects, rank, trials, seed, baseline, confidence_level, gap
    mean, select, require, failures, allow_worse_than_chance, id_width, subject_folder, jobs
        As for `rank` and `permute`.

    Examples
    --------
    >>> results = csueval.compare({"old": old, "new": new}, confidence_level=0.99)
    >>> results.to_dict()["comparisons"][0]["finding"]
    'new'
    """
    systems, given = systems_and_options(**locals())
    inputs = open_inputs(systems, given, workers := Workers(given.jobs))
    kind = "permute" if inputs.protocol.permute else "rank"
    given.refuse_unused([given.used_by(kind)])
    return printable(analyse(kind, inputs, given, workers), input_notes(inputs.files, workers))
