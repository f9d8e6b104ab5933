"""Python needs no files, and never drops a container's own labels or mask."""

import numpy as np
import pandas
import polars
import pytest
from sklearn.metrics import roc_auc_score

import csueval

_RNG = np.random.default_rng(0)
WHO = np.repeat([f"p{i}" for i in range(20)], 3)
NAMES = np.array([f"{who}/{i}.jpg" for i, who in enumerate(WHO)])
FEATURES = np.repeat(_RNG.normal(size=(20, 8)), 3, axis=0) + 0.7 * _RNG.normal(size=(60, 8))
UNIT = FEATURES / np.linalg.norm(FEATURES, axis=1, keepdims=True)
SCORES, OTHER = UNIT @ UNIT.T, ~np.eye(60, dtype=bool)
AUC = roc_auc_score((WHO[:, None] == WHO)[OTHER], SCORES[OTHER])
FIRST, SECOND = np.triu_indices(60, 1)
SAME, PAIRED = WHO[FIRST] == WHO[SECOND], SCORES[FIRST, SECOND]
ROWS = FEATURES[np.column_stack([FIRST, SECOND]).ravel()]


class Tensor:
    """As PyTorch's on a GPU, which gives its numbers only once it is detached and moved."""

    def __init__(self, values, steps=0):
        self.values, self.steps, self.dtype = values, steps, values.dtype

    def detach(self):
        return Tensor(self.values, self.steps + 1)

    cpu = detach

    def __array__(self, dtype=None, copy=None):
        assert self.steps == 2
        return self.values


def shuffled(container, axis=0):
    return container.sample(frac=1, random_state=axis, axis=axis)


SUBJECTS = shuffled(pandas.Series(WHO, NAMES))
EMBEDDINGS = shuffled(pandas.DataFrame(FEATURES, NAMES))
MATRIX = shuffled(shuffled(pandas.DataFrame(SCORES, NAMES, NAMES)), axis=1)
TABLE = shuffled(pandas.DataFrame({"image": NAMES, "subject": WHO}))
LIST = pandas.DataFrame({"probe": NAMES[FIRST], "gallery": NAMES[SECOND], "label": SAME})
BY_PAIR = shuffled(pandas.Series(PAIRED, [NAMES[FIRST], NAMES[SECOND]]))
UP = {"similarity": True}
RIGHT = {
    "rows in pair order": lambda: ({"net": ROWS}, {"pairs": SAME}),
    "tensors": lambda: ({"net": Tensor(ROWS)}, {"pairs": Tensor(SAME)}),
    "lists": lambda: ({"net": ROWS.tolist()}, {"pairs": SAME.tolist()}),
    "scores in pair order": lambda: ({"net": PAIRED}, {"pairs": SAME.astype(int), **UP}),
    "two Series": lambda: ({"net": pandas.Series(PAIRED)}, {"pairs": pandas.Series(SAME), **UP}),
    "a Series by pair": lambda: ({"net": BY_PAIR}, {"pairs": LIST, **UP}),
    "tuples": lambda: ({"net": EMBEDDINGS}, {"pairs": list(LIST.itertuples(False, None))}),
    "two kinds": lambda: ((), {"genuine": {"net": PAIRED[SAME]}, "impostor": PAIRED[~SAME], **UP}),
    "a dict of arrays": lambda: ((), {"scores": {"net": {"scores": PAIRED, "labels": SAME}}, **UP}),
    "a label for each row": lambda: ({"net": FEATURES}, {"subjects": WHO}),
    "a list of labels": lambda: ({"net": FEATURES}, {"subjects": WHO.tolist()}),
    "classes": lambda: ({"net": Tensor(FEATURES)}, {"subjects": Tensor(np.arange(60) // 3)}),
    "a Series of subjects": lambda: ({"net": FEATURES}, {"names": NAMES, "subjects": SUBJECTS}),
    "a dict of subjects": lambda: ({"net": EMBEDDINGS}, {"subjects": SUBJECTS.to_dict()}),
    "a table of subjects": lambda: ({"net": EMBEDDINGS}, {"subjects": TABLE}),
    "lists as frames": lambda: ({"net": EMBEDDINGS}, {"gallery": TABLE, "probes": SUBJECTS}),
    "columns of one frame": lambda: (
        {"net": FEATURES[TABLE.index]},
        {"names": TABLE.image, "subjects": TABLE.subject},
    ),
}
MATRICES = {
    "a Series": lambda: csueval.from_features(FEATURES, NAMES, subjects=SUBJECTS),
    "a frame of features": lambda: csueval.from_features(EMBEDDINGS, NAMES, subjects=WHO),
    "its own names": lambda: csueval.from_features(EMBEDDINGS, subjects=TABLE),
    "one frame": lambda: csueval.from_features(
        FEATURES[TABLE.index], TABLE.image, subjects=TABLE.subject
    ),
    "a frame of scores": lambda: csueval.from_similarities(MATRIX, NAMES, subjects=WHO),
    "its own labels": lambda: csueval.from_similarities(MATRIX, subjects=SUBJECTS),
    "two sides": lambda: csueval.from_similarities(MATRIX, NAMES, NAMES[::-1], subjects=SUBJECTS),
    "load": lambda: csueval.load(MATRIX, subjects=TABLE, **UP),
    "load an array": lambda: csueval.load(SCORES, listed=TABLE.sort_index(), **UP),
    "distances": lambda: csueval.distances(features=FEATURES, names=NAMES, subject_folder=1),
    "fuse": lambda: csueval.fuse([FEATURES, FEATURES], names=NAMES, pairs=LIST),
}


@pytest.mark.parametrize("case", RIGHT)
def test_what_a_file_would_hold_serves_in_its_place(here, case):
    systems, keywords = RIGHT[case]()
    assert csueval.verify(systems, **keywords).summary()["net/auc"] == pytest.approx(AUC)
    assert not list(here.iterdir())


@pytest.mark.parametrize("case", MATRICES)
def test_a_matrix_honours_the_labels_of_its_parts(case):
    assert csueval.verify({"m": MATRICES[case]()}).summary()["m/auc"] == pytest.approx(AUC)


MASKED = np.ma.array(PAIRED, mask=np.arange(len(PAIRED)) % 7 == 0)
REFUSED = {
    "other labels": lambda: csueval.from_similarities(MATRIX, np.char.add("x", NAMES)),
    "shuffled numbers": lambda: csueval.from_features(FEATURES, NAMES, subjects=TABLE.subject),
    "masked subjects": lambda: csueval.from_features(
        FEATURES, NAMES, subjects=np.ma.array(WHO, mask=WHO == "p1")
    ),
    "masked labels": lambda: csueval.verify(
        {"net": ROWS}, pairs=np.ma.array(SAME, mask=MASKED.mask)
    ),
    "masked scores": lambda: csueval.verify({"net": MASKED}, pairs=SAME, **UP),
    "masked in a function": lambda: csueval.metrics.roc_auc(SAME, MASKED, **UP),
    "two orders": lambda: csueval.verify(
        {"net": shuffled(pandas.Series(PAIRED))}, pairs=pandas.Series(SAME), **UP
    ),
    "two orders in a function": lambda: csueval.metrics.roc_auc(
        pandas.Series(SAME), shuffled(pandas.Series(PAIRED)), **UP
    ),
    "sides in two orders": lambda: csueval.metrics.recognition_rate(MATRIX, SUBJECTS, **UP),
    "scores or embeddings": lambda: csueval.rank({"net": MATRIX.iloc[:, :20]}, subjects=TABLE),
    "the test as its own development": lambda: csueval.verify(
        scores={"net": LIST.assign(score=PAIRED)}, dev=LIST.assign(score=PAIRED), **UP
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_labels_and_masks_that_cannot_be_honoured_are_refused(case):
    with pytest.raises(csueval.InputError):
        REFUSED[case]()


def test_a_masked_score_is_a_failure():
    found = csueval.verify({"net": MASKED}, pairs=SAME, failures="drop", **UP).summary()
    assert found["net/auc"] == pytest.approx(roc_auc_score(SAME[~MASKED.mask], MASKED.compressed()))


def test_an_untrained_network_is_warned_of_but_does_not_stop_the_loop(caplog):
    rows = np.random.default_rng(1).normal(size=(400, 400))  # square, as a batch may be
    summary = csueval.verify({"net": rows}, pairs=np.tile(np.repeat([1, 0], 10), 10)).summary()
    assert summary["net/accuracy"] == pytest.approx(0.5, abs=0.1) and "chance" in caplog.text
    assert all(type(value) is float for value in summary.values())


def test_the_summary_names_the_set_where_there_are_several():
    found = csueval.verify({"net": EMBEDDINGS}, pairs={"all": LIST, "some": LIST[::2]}).summary()
    assert found["net/all/auc"] == pytest.approx(AUC) and "net/some/tar@0.01" in found


_SHUFFLED = _RNG.permutation(60)
_NUMBERED, _PEOPLE = pandas.DataFrame(FEATURES), pandas.Series(WHO)
_PAIRS = pandas.DataFrame({"probe": NAMES[FIRST], "gallery": NAMES[SECOND], "label": SAME})
_SCORES = pandas.Series(PAIRED)
_MIXED = _SCORES.sample(frac=1, random_state=0)
_SQUARE = pandas.DataFrame(SCORES, NAMES, NAMES)


@pytest.mark.parametrize(
    "call",
    [
        lambda: csueval.rank(_NUMBERED.iloc[_SHUFFLED], subjects=_PEOPLE),
        lambda: csueval.rank(_NUMBERED, names=pandas.Series(NAMES).iloc[_SHUFFLED]),
        lambda: csueval.from_features(_NUMBERED.iloc[_SHUFFLED], subjects=_PEOPLE),
        lambda: csueval.from_similarities(
            pandas.DataFrame(SCORES).iloc[_SHUFFLED], subjects=_PEOPLE
        ),
        lambda: csueval.fuse([_SCORES, _MIXED], pairs=_PAIRS, similarity=True),
        lambda: csueval.verify(scores={"a": {"label": _PAIRS.label, "score": _MIXED}}),
        lambda: csueval.verify(_SCORES.iloc[2:], pairs=_PAIRS.iloc[1:-1], similarity=True),
        lambda: csueval.metrics.roc_auc(_SQUARE > 0, _SQUARE.iloc[:, _SHUFFLED], similarity=True),
    ],
)
def test_rows_that_go_by_position_are_refused_in_another_order(call):
    with pytest.raises(csueval.InputError, match="order"):
        call()


def test_labels_are_neither_dropped_nor_taken_for_features():
    named = pandas.DataFrame(FEATURES, NAMES)
    with pytest.raises(csueval.InputError, match="lost"):
        csueval.rank({"net": {"features": named.iloc[_SHUFFLED], "names": NAMES, "subjects": WHO}})
    with pytest.raises(csueval.InputError, match="subject"):
        csueval.from_features(named.assign(subject=np.arange(60) // 3))
    with pytest.raises(csueval.InputError, match="missing"):
        csueval.metrics.recognition_rate(SCORES, _PEOPLE.mask(WHO == "p1"), similarity=True)
    turned = polars.DataFrame(SCORES, schema=NAMES.tolist())[:, _SHUFFLED.tolist()]
    assert (csueval.from_similarities(turned, NAMES).to_array() == -SCORES).all()
