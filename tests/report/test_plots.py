"""The plots' points against plain counts, and their lettering as it is drawn."""

import csv
import re
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

import csueval
from csueval.report.plots import drawing
from csueval.tools import reporting
from tests import madeup
from tests.reading import page_text

pytestmark = pytest.mark.filterwarnings("error")

PEOPLE = 40
NAMES, SUBJECTS, _ = madeup.scores(PEOPLE, 3)
IMAGES, SAME = csueval.ImageList(NAMES, SUBJECTS), np.equal.outer(SUBJECTS, SUBJECTS)
PROBES = [i for i in range(3 * PEOPLE) if i % 3]
KINDS = {"closed": PEOPLE, "open": 25}  # how many are enrolled


def distances(seed=0, gap=2.5):
    return madeup.scores(PEOPLE, 3, seed, gap)[2]


def with_failures(values):
    return np.where(np.random.default_rng(0).random(values.shape) < 0.06, np.nan, values)


RUNS = {
    "distances": [distances()],
    "similarities": [distances()],
    "several runs": [distances(1, 2), 3 * distances(2, 3), 5 + distances(3, 2.5)],
    "failures": [with_failures(distances())],
    "tied": [distances().round()],
    "perfect": [distances(gap=20)],
    "constant": [np.ones(SAME.shape)],
}


def report(systems, kind="closed", similarity=False, **options):
    def matrix(values):
        if similarity:
            return csueval.from_similarities(-values, NAMES, subjects=SUBJECTS)
        return csueval.from_distances(values, NAMES, subjects=SUBJECTS)

    lists = {"gallery": IMAGES.take(range(0, 3 * KINDS[kind], 3)), "probes": IMAGES.take(PROBES)}
    given = {name: list(map(matrix, runs)) for name, runs in systems.items()}
    csueval.write_report(given, "r.html", figures="plots", **lists, **options)


def points(name):
    """The x and y of each series and part of a plot."""
    _, *rows = csv.reader(Path(f"plots/{name}-1.csv").read_text().splitlines())
    found = defaultdict(list)
    for series, part, x, y, *_ in rows:
        found[series, part].append((float(x), float(y or "nan")))
    return {key: np.transpose(values) for key, values in found.items()}


def searched(values, kind):
    """The probes' distances to the gallery, and which of them are to mates."""
    cells = np.ix_(PROBES, range(0, 3 * KINDS[kind], 3))
    return values[cells], SAME[cells]


def accepted(scores, thresholds):
    """A failure never is."""
    return (scores <= np.reshape(thresholds, (-1, 1))).mean(axis=1)


def least_misses(genuine, impostors, targets):
    thresholds = [-np.inf, *genuine]
    false, missed = accepted(impostors, thresholds), 1 - accepted(genuine, thresholds)
    return [missed[false <= target + 1e-12].min() for target in targets]


def ranks(values, mates):
    """Of the probes that have a mate. Ties count against them, and a failure comes last."""
    own, rivals = values[mates], values[mates.any(axis=1)]
    return np.where(np.isnan(own), rivals.shape[1], (rivals <= own[:, None]).sum(axis=1))


@pytest.fixture
def undrawn(here, monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)  # It is slow.


@pytest.mark.parametrize("case", RUNS)
def test_the_points_are_plain_counts(undrawn, case):
    sign = -1 if case == "similarities" else 1
    report(
        {"a": RUNS[case]}, similarity=sign < 0, **{"failures": "miss"} if case == "failures" else {}
    )
    runs = [searched(values, "closed") for values in RUNS[case]]
    kinds = [(values[mates], values[~mates]) for values, mates in runs]

    far, tar = points("roc")["a", "curve"]
    assert (far[0], far[-1]) == (1 / len(kinds[0][1]), 1) and len(far) > 100
    assert 1 - tar == pytest.approx(np.mean([least_misses(*each, far) for each in kinds], axis=0))
    fmr, fnmr = points("det")["a", "curve"]
    assert fmr[-1] > 0.45 and fmr == pytest.approx(far[: len(fmr)])
    assert fnmr == pytest.approx(1 - tar[: len(fmr)])

    rank, rate = points("match-curves")["a", "curve"]
    assert rank.tolist() == list(range(1, PEOPLE + 1))
    assert rate == pytest.approx(np.mean([accepted(ranks(*each), rank) for each in runs], axis=0))

    genuine, impostors = kinds[0]  # Each run has its own scale, so these show the first.
    rates = points("threshold")
    threshold, fmr = rates["FMR", "curve"]
    assert fmr == pytest.approx(accepted(impostors, sign * threshold))
    threshold, fnmr = rates["FNMR", "curve"]
    assert fnmr == pytest.approx(1 - accepted(genuine, sign * threshold))
    for name, scores in (("genuine pairs", genuine), ("impostor pairs", impostors)):
        middles, shares = points("histogram")[name, "curve"]
        half = abs(middles[1] - middles[0]) / 2
        upper, lower = (accepted(scores, sign * middles + side) for side in (half, -half))
        assert shares.sum() == pytest.approx(np.isfinite(scores).mean(), abs=1e-3)
        assert case == "constant" or shares == pytest.approx(upper - lower)
    assert ("first run" in Path("plots/captions.txt").read_text()) == (len(runs) > 1)


@pytest.mark.parametrize("case", RUNS)
def test_the_points_of_an_open_set_search_are_plain_counts(undrawn, case):
    failures = {"failures": "miss"} if case == "failures" else {}
    report({"a": RUNS[case]}, "open", case == "similarities", **failures)
    (fpir, fnir), plain = points("fnir")["a", "curve"], []
    for values, mates in (searched(values, "open") for values in RUNS[case]):
        found = np.where(ranks(values, mates) == 1, values[mates], np.nan)
        plain.append(least_misses(found, np.nanmin(values[~mates.any(axis=1)], axis=1), fpir))
    assert fpir == pytest.approx(np.arange(1, 31) / 30)
    assert fnir == pytest.approx(np.mean(plain, axis=0))


@pytest.mark.parametrize("similarity", [False, True])
def test_a_given_threshold_is_marked_where_it_is(undrawn, similarity):
    threshold = 1.5 if similarity else -1.5
    report({"a": [distances()]}, similarity=similarity, threshold=threshold)
    values, mates = searched(distances(), "closed")
    (far,), (tar,) = (accepted(values[kind], -1.5) for kind in (~mates, mates))
    assert points("roc")["a", "given threshold"].ravel() == pytest.approx([far, tar])
    assert points("det")["a", "given threshold"].ravel() == pytest.approx([far, 1 - tar])
    for name in ("histogram", "threshold"):
        assert [x for (series, _), ((x, *_), _) in points(name).items() if not series] == [
            threshold
        ]


@pytest.fixture
def drawings(here, monkeypatch):
    """Those of the reports that are written, by name."""
    found = {}

    def drawn(plots):
        kinds = drawing.drawn(plots)
        found.update({each.name: each for kind in kinds.values() for each in kind})
        return kinds

    monkeypatch.setattr(reporting, "drawn", drawn)
    return found


def assert_legible(each):
    figure = each.figure
    with drawing._style(each.fonts):
        (canvas := FigureCanvasAgg(figure)).draw()
        texts = [text for legend in figure.legends for text in legend.texts]
        for axes in figure.axes:
            texts += [axes.xaxis.label, axes.yaxis.label, *axes.texts]
            texts += [*axes.get_xticklabels(), *axes.get_yticklabels()]
            assert not axes.get_title()
        shown = (text for text in texts if isinstance(text, Text) and text.get_text())
        boxes = [(text, text.get_window_extent(canvas.get_renderer())) for text in shown]
    for text, box in boxes:
        inside = all(figure.bbox.padded(0.5).contains(*corner) for corner in box.corners())
        assert inside, f"{each.name}: {text} is cut off"
    level = ((text, box.padded(-0.5)) for text, box in boxes if not text.get_rotation() % 90)
    for (one, box), (other, its) in combinations(level, 2):
        assert not box.overlaps(its), f"{each.name}: {one} overlaps {other}"
    assert len(figure.axes[0].get_xticks()) >= 2, each.name


def test_each_kind_has_its_files_for_a_papers_column(drawings):
    labels = ["a", "ResNet-100 with ArcFace, trained on WebFace260M for 20 epochs", "W" * 30]
    systems = {label: [distances(i, 2 + i / 2)] for i, label in enumerate(labels)}
    table = pandas.DataFrame({"image": NAMES, "kind": np.repeat(["Middle Eastern", "b"], 60)})
    report(systems, covariates=table, by="kind", dcfs=[0.1])
    kinds = {name.rpartition("-")[0] for name in drawings}
    assert kinds == {
        *("differences", "match-curves", "roc", "det", "histogram", "threshold"),
        *("gallery-size", "breakdown", "groups", "fmr-between"),
    }
    files = {f"{name}.{ending}" for name in drawings for ending in ("pdf", "svg", "csv")}
    assert {path.name for path in Path("plots").glob("[!.]*")} == {*files, "captions.txt"}
    (axes,) = drawings["differences-1"].figure.axes
    assert all(" − " in text.get_text() for text in axes.texts[::2])
    captions = Path("plots/captions.txt").read_text().splitlines()
    assert [line.partition(": ")[0] for line in captions] == list(drawings)
    for name, each in drawings.items():
        assert re.search(rb"/MediaBox \[ 0 0 252 ", Path(f"plots/{name}.pdf").read_bytes())
        assert 'width="252pt"' in Path(f"plots/{name}.svg").read_text()  # 3.5 inches
        assert_legible(each)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("case", ["tied", "perfect", "constant", "huge", "tiny"])
def test_odd_scores_are_drawn_legibly(drawings, case, kind):
    odd = RUNS | {"huge": [3e9 + 1e7 * distances()], "tiny": [1e-7 * distances()]}
    report({"a": odd[case]}, kind)
    assert ("fnir-1" in drawings) == (kind == "open")
    for each in drawings.values():
        assert_legible(each)


def test_the_trials_of_many_algorithms_are_drawn_legibly(drawings):
    systems = {
        f"algorithm {i}": csueval.from_distances(distances(i, 1 + i / 4), NAMES, subjects=SUBJECTS)
        for i in range(13)
    }
    csueval.write_report(systems, "r.html", protocol=csueval.Protocol(permute=IMAGES), trials=50)
    assert {"permutation-1", "permutation-2"} <= set(drawings)
    assert "best 12 of the 13" in drawings["det-1"].caption
    for each in drawings.values():
        assert_legible(each)


def test_what_the_axes_show(drawings):
    report({"weak": [distances(0, 1.5)], "strong": [distances(1, 4)]})
    for name, across, down in (
        ("det", "false match", "FNMR (%)"),
        ("roc", "false accept", "TAR (%)"),
    ):
        (axes,) = drawings[f"{name}-1"].figure.axes
        assert across in axes.get_xlabel() and down in axes.get_ylabel()
        np.testing.assert_allclose(axes.lines[0].get_xdata(), points(name)["weak", "curve"][0])
        for axis, scale in ((axes.xaxis, 1), (axes.yaxis, 100)):
            labels = [float(label.get_text()) for label in axis.get_ticklabels()]
            assert labels == pytest.approx(scale * axis.get_ticklocs())
        assert [text.get_text() for text in axes.figure.legends[0].texts] == [
            "weak",
            "strong",
            "EER",
        ]
    assert axes.get_xscale() == "log"


@pytest.mark.parametrize(("asked", "sign"), [({}, 1), ({"fmrs": [0.1]}, -1), ({"fars": [0.1]}, 1)])
def test_the_better_algorithm_is_on_the_side_that_is_called_better(drawings, asked, sign):
    report(
        {"weak": [distances(0, 1.5)], "strong": [distances(1, 4)]},
        "open" if asked else "closed",
        **asked,
    )
    _, (label, series, *numbers) = csv.reader(
        Path("plots/differences-1.csv").read_text().splitlines()
    )
    value, low, high = map(float, numbers)
    assert (label, series) == ("strong − weak", "significant")
    assert low < value < high and sign * low > 0 and sign * high > 0
    (axes,) = drawings["differences-1"].figure.axes
    assert ("above 0" if sign > 0 else "below 0") in axes.get_xlabel()
    assert axes.get_xlim()[0] < min(low, 0) and max(high, 0) < axes.get_xlim()[1]


def test_a_label_that_no_font_can_draw_gets_a_number(drawings, caplog):
    unknown = "\U00016b00\U00016b01"  # in the script Pahawh Hmong
    with pytest.MonkeyPatch.context() as patch:
        fonts = drawing.matplotlib.font_manager.fontManager
        patch.setattr(fonts, "ttflist", [f for f in fonts.ttflist if f.name == "DejaVu Sans"])
        report({unknown: [distances()], "Ωμέγα": [distances(1)]})
    legend = drawings["det-1"].figure.legends[0]
    number, greek, *_ = (text.get_text() for text in legend.texts)
    assert re.fullmatch(r"\[\d\]", number) and greek == "Ωμέγα"
    for text in (Path("plots/captions.txt").read_text(), page_text(Path("r.html").read_text())):
        assert f"{number} {unknown}." in text
    assert (unknown, "curve") in points("det")
    (warning,) = (record for record in caplog.records if record.levelname == "WARNING")
    assert "font" in warning.message and unknown in warning.message
