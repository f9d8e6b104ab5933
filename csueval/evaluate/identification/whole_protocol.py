"""All that a protocol allows of identification: its probe sets, and its permutation test."""

from collections.abc import Mapping
from dataclasses import replace

from csueval.core.covariates import Covariates
from csueval.core.errors import InputError, UsageError
from csueval.core.identity import own_list, relabelled
from csueval.core.protocol import Protocol
from csueval.core.results import PERMUTED, Results
from csueval.core.samples import ImageList
from csueval.core.scores import Scores
from csueval.core.workers import ALL_CORES, Workers
from csueval.evaluate.identification.permute import permutation_results, run_trials
from csueval.evaluate.identification.rank import rank_probes
from csueval.evaluate.identification.retrieval import Retrieval
from csueval.evaluate.inference import Inference
from csueval.evaluate.rules import Rules


def with_list_to_permute(protocol: Protocol, systems: Mapping[str, Scores]) -> Protocol:
    """Without any lists, all the images whose subjects are known are permuted."""
    if protocol.permute:
        return protocol
    if protocol.gallery or protocol.pairs:
        tool = "csu-rank" if protocol.gallery else "csu-verify"
        raise InputError(
            f'{protocol.source} has no list to permute. Add permute = "LIST", or use {tool}.'
        )
    return replace(protocol, permute=protocol.subjects or own_list(list(systems.values())))


def identification(
    systems: Mapping[str, Scores],
    protocol: Protocol,
    rules: Rules,
    inference: Inference,
    *,
    rank: int = 1,
    trials: int = 10_000,
    seed: int = 0,
    covariates: Covariates | None = None,
    for_figures: bool = False,
    workers: Workers = ALL_CORES,
) -> Results:
    inference.begin(list(systems))
    results, listed = Results([]), protocol.permute
    if listed and PERMUTED in protocol.probes:
        raise InputError(f"{protocol.source}: the name {PERMUTED} is taken. Rename that probe set.")
    if listed and protocol.gallery:
        _require_list_covered(systems, listed)
    if protocol.gallery or not listed:
        results = rank_probes(
            systems,
            protocol,
            rules,
            inference,
            Retrieval([rank]),
            covariates=covariates,
            for_figures=for_figures,
        )
    elif covariates:
        raise UsageError("a breakdown needs a gallery and probes. Give a protocol that has them.")
    if not listed:
        return results
    images = relabelled(listed, protocol.subjects)
    compared, known = inference.pairs(list(systems)), protocol.subjects
    permuted = run_trials(systems, images, rules, trials, seed, rank, workers, known, compared)
    inferred = any(
        each.subjects_inferred for each in systems.values() if each.source == listed.source
    )
    return results + permutation_results(
        permuted, inference, rank, seed, people_known=not inferred, for_figures=for_figures
    )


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
