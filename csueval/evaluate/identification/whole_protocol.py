"""A protocol's permutation test, beside the rates of its probe sets."""

from collections.abc import Mapping

from csueval.core.covariates import Covariates
from csueval.core.errors import InputError, UsageError
from csueval.core.list_subjects import whole_list
from csueval.core.options import Options
from csueval.core.protocol import Protocol
from csueval.core.results import PERMUTED, Results
from csueval.core.samples import ImageList
from csueval.core.scores import Scores
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate.identification.permute import permutation_results, run_trials
from csueval.evaluate.identification.rank import rank_probes
from csueval.evaluate.inference import Inference


def permutation(
    systems: Mapping[str, Scores],
    protocol: Protocol,
    options: Options,
    inference: Inference,
    covariates: Covariates | None = None,
    workers: Workers = ALL_CORES,
) -> Results:
    """Without any lists, all the images whose subjects are known are permuted."""
    inference.begin(list(systems))
    if not protocol.permute and (protocol.gallery or protocol.pairs):
        tool = "csu-rank" if protocol.gallery else "csu-verify"
        raise InputError(
            f'{protocol.source} has no list to permute. Add permute = "LIST", or use {tool}.'
        )
    images, certain = whole_list(protocol, list(systems.values()), options.id_width)
    if PERMUTED in protocol.probes:
        raise InputError(f"{protocol.source}: the name {PERMUTED} is taken. Rename that probe set.")
    results = Results([])
    if protocol.gallery:
        _require_list_covered(systems, images)
        results = rank_probes(systems, protocol, options, inference, covariates)
    elif covariates or options.map or options.per_probe or options.rank[1:] or options.gallery_size:
        raise UsageError(
            "a breakdown, the mAP, several ranks, smaller galleries and each probe's rank need a "
            "gallery and probes. Give a protocol that has them."
        )
    compared, known = inference.pairs(list(systems)), protocol.subjects
    permuted = run_trials(systems, images, options, workers, known, compared)
    return results + permutation_results(permuted, inference, options, certain)


def _require_list_covered(systems: Mapping[str, Scores], listed: ImageList) -> None:
    """Before the probe sets are ranked, and with the way to get those alone."""
    for scores in systems.values():
        try:
            scores.find_rows(listed)
            scores.find_columns(listed)
        except InputError as error:
            raise InputError(
                f"{error} For the probe sets alone, use csu-rank, or leave the permutation test "
                "out of the report."
            ) from None
