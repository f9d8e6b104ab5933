import doctest

import numpy as np
import pytest

import csueval
from csueval.core import scores as matrix_module
from csueval.core.errors import InputError
from csueval.core.options import Options
from csueval.core.samples import ImageList
from csueval.evaluate.search import Search
from csueval.metrics import ranking
from tests import madeup
from tests.evaluate.twins import plain_rank


def ranked(distances, names, subjects, probes=slice(None), gallery=slice(None), **rules):
    lists = [ImageList(names[part], subjects[part]) for part in (probes, gallery)]
    search = Search(csueval.from_distances(distances, names), *lists, Options(**rules))
    search.require_mates()
    return search.ranked()


def test_the_example_in_the_docstring():
    assert doctest.testmod(ranking) == (0, 3)


@pytest.mark.parametrize("seed", range(12))
def test_against_a_plain_count(seed, monkeypatch):
    monkeypatch.setattr(matrix_module, "_BLOCK_ENTRIES", 100)
    rng = np.random.default_rng(seed)
    names, subjects, distances = madeup.scores(8, rng.integers(2, 6, 8), seed)
    distances = np.where(rng.random(distances.shape) < 0.2, np.inf, distances.round())
    order = rng.permutation(len(names))
    names, subjects = [names[i] for i in order], [subjects[i] for i in order]
    distances = distances[np.ix_(order, order)]
    slow = [plain_rank(*probe, names, subjects) for probe in zip(distances, names, subjects)]
    for transformed in (distances, np.exp(distances).astype(np.float32)):
        fast = ranked(transformed, names, subjects)
        assert list(zip(fast.rank, fast.ties)) == slow


def test_equal_distances_put_every_probe_last_and_a_tiny_lead_wins():
    names, subjects, _ = madeup.scores(30, 2)
    assert (ranked(np.ones((60, 60)), names, subjects).rank == 30).all()
    lead = 1 - 1e-12 * np.equal.outer(subjects, subjects)
    assert (ranked(lead, names, subjects).rank == 1).all()


def test_missing_entries_are_refused_only_where_needed_or_counted_as_worst():
    names, subjects, distances = madeup.scores(5, 2, gap=20)
    np.fill_diagonal(distances, np.nan)
    assert (ranked(distances, names, subjects).rank == 1).all()
    distances[0, 1] = np.nan
    assert (ranked(distances, names, subjects, slice(1, None)).rank == 1).all()
    with pytest.raises(
        InputError, match=r"1 needed distance.*00000x0 against 00000x1.*failures='miss'"
    ):
        ranked(distances, names, subjects)
    with pytest.raises(InputError, match="1 needed distance"):  # A rank cannot leave it out.
        ranked(distances, names, subjects, failures="drop")
    assert ranked(distances, names, subjects, failures="miss").rank.tolist() == [5] + [1] * 9


def test_probes_without_a_mate_are_refused():
    names, subjects, distances = madeup.scores(5, 2)
    with pytest.raises(InputError, match=r"2 probes whose subject is not in the gallery.*00000x0"):
        ranked(distances, names, subjects, gallery=slice(2, None))
    with pytest.raises(InputError, match=r"1 probe that would only match itself.*00000x1"):
        ranked(distances, names, subjects, gallery=slice(1, None))


def test_similarities_given_as_distances_are_refused():
    names, subjects, distances = madeup.scores(30, 2)
    with pytest.raises(InputError, match="far worse than chance"):
        ranked(-distances, names, subjects)
    assert ranked(-distances, names, subjects, allow_worse_than_chance=True).rank.mean() > 20


@pytest.mark.parametrize("seed", range(10))
def test_chance_passes_also_with_few_mates_or_with_probes_that_fail_together(seed):
    names, subjects, distances = madeup.scores(200, 2, seed, gap=0)
    assert ranked(distances, names, subjects).rank.mean() == pytest.approx(133.7, abs=10)
    names, subjects, distances = madeup.scores(20, 30, seed, gap=0)
    alike = np.repeat(distances[::30], 30, axis=0)
    assert len(ranked(alike, names, subjects, slice(1, None, 2), slice(0, None, 30)).rank) == 300
