"""Lists of pairs in every form, scored in every way, against one slow twin."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.distance import cdist

import csueval
from csueval.algorithms.measures import Measure
from csueval.algorithms.registry import _OURS
from tests.evaluate.twins import plain_accepted, plain_cosines, plain_eer, plain_fold_errors
from tests.reading import claims, page_text, shows, terminal_tables, winners

RNG = np.random.default_rng(13)
PEOPLE = [f"Ann_{a}{b}" for a in "abcdefghij" for b in "klmnop"]
NAMES = [f"{who}/{who}_{n:04}" for who in PEOPLE for n in (1, 2, 3)]
CENTRES = np.repeat(RNG.normal(size=(60, 16)), 3, axis=0)
FEATURES, WORSE = (CENTRES + noise * RNG.normal(size=CENTRES.shape) for noise in (0.8, 1.6))
# Ten folds of six people, each with twelve genuine pairs and then twelve impostors'.
PAIRS = np.array(
    [
        (18 * fold + 3 * who + i, 18 * fold + 3 * ((who + other) % 6) + i + 1)
        for fold in range(10)
        for other in (0, 1)
        for who in range(6)
        for i in (0, 1)
    ]
)
GENUINE, FOLDS = PAIRS[:, 0] // 3 == PAIRS[:, 1] // 3, np.arange(240) // 24
DISTANCES = plain_cosines(*FEATURES[PAIRS.T])
BY_KIND = np.argsort(~GENUINE, kind="stable")


def write(file, rows, header="", between=" "):
    lines = [*filter(None, [header]), *(between.join(map(str, row)) for row in rows)]
    Path(file).write_text("\n".join(lines) + "\n")
    return file


def cells(letters, order=range(240)):
    for k in order:
        (a, b), same = PAIRS[k], bool(GENUINE[k])
        known = {"a": NAMES[a] + ".jpg", "b": NAMES[b] + ".jpg", "l": int(same), "t": same, "i": k}
        known |= {"k": "target" if same else "nontarget", "f": FOLDS[k] + 1, "d": DISTANCES[k]}
        known |= {"A": PEOPLE[a // 3], "B": PEOPLE[b // 3], "m": 1 if same else -1}
        yield [known[letter] for letter in letters]


def lfw_lines():
    for a, b in PAIRS:
        yield [PEOPLE[a // 3], a % 3 + 1, *[PEOPLE[b // 3]] * int(a // 3 != b // 3), b % 3 + 1]


def two_lines(with_folds):
    for k in BY_KIND:
        label = GENUINE[k] * (FOLDS[k] + 1 if with_folds else 1)
        yield from ([NAMES[i].split("/")[1] + ".jpg", label] for i in PAIRS[k])


def cfp():
    for view in "FP":
        write(
            f"Pair_list_{view}.txt", ((i + 1, f"../Data/{n}.jpg") for i, n in enumerate(CFP_NAMES))
        )
    for kind in ("FF", "FP"):
        for fold in range(10):
            (folder := Path(f"Split/{kind}/{fold + 1:02}")).mkdir(parents=True)
            for file, same in (("same.txt", True), ("diff.txt", False)):
                write(folder / file, 1 + PAIRS[(fold == FOLDS) & (same == GENUINE)], between=",")


CFP_NAMES = [name.replace("/", "/frontal/") for name in NAMES]
SHUFFLED = RNG.permutation(240)
LISTS = {
    "LFW": lambda: write("p.txt", lfw_lines(), "10\t12", "\t"),
    "RFW": lambda: write("p.txt", lfw_lines(), between="\t"),
    "LFW as CSV": lambda: write(
        "p.csv", ([*r, ""][:4] for r in lfw_lines()), "name,num1,num2,", ","
    ),
    "CALFW": lambda: write("p.txt", two_lines(True)),
    "CPLFW": lambda: write("p.txt", two_lines(False)),
    "a b label": lambda: write("p.txt", cells("abl")),
    "genuine first": lambda: write("p.txt", cells("abl", BY_KIND)),
    "label a b": lambda: write("p.txt", cells("lab")),
    "minus one": lambda: write("p.txt", cells("mab"), between="\t"),
    "Kaldi": lambda: write("trials", cells("abk")),
    "a title": lambda: write("p.csv", cells("abl"), "My pairs", ","),
    "other headings": lambda: write("p.csv", cells("abt"), "left,right,same", ","),
    "folds": lambda: write("p.csv", cells("ifabl", SHUFFLED), ",Fold,img1,img2,Label", ","),
    "subjects": lambda: write("p.csv", cells("fabAB", SHUFFLED), "fold;p1;p2;id1;id2", ";"),
    "y": lambda: write("p.csv", cells("abl"), "left,right,y", ","),
    "pandas": lambda: write("p.csv", cells("iabl"), ",0,1,2", ","),
    "kfold": lambda: write("p.csv", cells("ablf", SHUFFLED), "img1,img2,label,kfold", ","),
    "labels as 1.0": lambda: write("p.txt", ([a, b, float(same)] for a, b, same in cells("abl"))),
    "BFW": lambda: write("p.csv", cells("fablABdd"), "fold,p1,p2,label,id1,id2,vgg16,senet", ","),
}


@pytest.fixture
def net(here):
    np.savez("net.npz", features=FEATURES, names=[f"data/{name}.jpg" for name in NAMES])
    np.savez("worse.npz", features=WORSE, names=NAMES)
    return write("list.txt", cells("abl"))


def assert_right(found, distances=DISTANCES, kept=slice(None)):
    distances, genuine = distances[kept], GENUINE[kept]
    errors = plain_fold_errors(distances, genuine, FOLDS[kept])
    assert found["fold_errors"] == errors and sum(errors) > 5
    assert found["accuracy"] == pytest.approx(1 - sum(errors) / len(genuine))
    assert found["eer"] == pytest.approx(plain_eer(distances[genuine], distances[~genuine]))
    accepted = plain_accepted(distances[genuine], distances[~genuine], 0.1)
    assert found["operating_points"][0]["tar"] == pytest.approx(accepted / genuine.sum())


@pytest.mark.parametrize("form", LISTS)
@pytest.mark.parametrize("saved", ["plainly", "on Windows"])
def test_each_form_of_list(run, net, form, saved):
    file = Path(LISTS[form]())
    if saved == "on Windows":
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    found = run.json("verify", "--pairs", file, "net.npz", "worse.npz")
    assert_right(found["results"][0])
    assert found["comparisons"][0]["measure"] == "accuracy"
    assert found["comparisons"][0]["finding"] == "net"
    clean = run.json("verify", "--pairs", net, "net.npz")["results"][0]
    assert found["results"][0]["accuracy_interval"] == pytest.approx(clean["accuracy_interval"])


@pytest.mark.parametrize("columns", ["probe,gallery,label", "-,probe,gallery,label,fold"])
def test_columns_in_order_keep_a_first_line_whose_label_is_a_word(run, net, columns):
    write("p.txt", cells("abk" if columns[0] == "p" else "iabkf"))
    assert_right(
        run.json("verify", "--pairs", "p.txt", "net.npz", f"--columns={columns}")["results"][0]
    )


def test_cfps_folder_holds_two_lists(run, here):
    cfp()
    np.savez("net.npz", features=FEATURES, names=CFP_NAMES)
    both = run.json("verify", "--pairs", "CFP=.", "net.npz")["results"]
    assert [found["probe_set"] for found in both] == ["CFP FF", "CFP FP"]
    assert_right(both[1])
    np.save("rows.npy", FEATURES[PAIRS.ravel()])
    assert_right(run.json("verify", "--pairs", "Split/FP", "rows.npy")["results"][0])
    assert "Split/FP" in run.refused("verify", "--pairs", ".", "rows.npy")


def saved(file, save, *arguments, **keywords):
    save(file, *arguments, **keywords)
    return [file]


SQUARE = cdist(FEATURES, FEATURES, "cosine")
TURNED = ([b, a, d] if k % 2 else [a, b, d] for k, (a, b, d) in enumerate(cells("abd", SHUFFLED)))
IN_TURN = [NAMES[i] for i in PAIRS.ravel()]
SYSTEMS = {
    "--names": lambda: [*saved("s.npy", np.save, FEATURES), "--names", write("n.txt", zip(NAMES))],
    "features as text": lambda: [
        write("s.csv", ([n, *f] for n, f in zip(NAMES, FEATURES)), "", ",")
    ],
    "pair order": lambda: saved("s.npy", np.save, FEATURES[PAIRS.ravel()]),
    "pair order, as text": lambda: saved("s.txt", np.savetxt, FEATURES[PAIRS.ravel()]),
    "pair order, named": lambda: saved(
        "s.npz", np.savez, features=FEATURES[PAIRS.ravel()], names=IN_TURN
    ),
    "a matrix": lambda: saved("s.npz", np.savez, distances=SQUARE, names=NAMES),
    "a stored matrix": lambda: [
        csueval.save(csueval.from_distances(SQUARE, NAMES), "s.h5") or "s.h5"
    ],
    "a matrix as text": lambda: [
        write("s.csv", ([n, *row] for n, row in zip(NAMES, SQUARE)), ",".join(["", *NAMES]), ","),
        "--distance",
    ],
    "named scores": lambda: [write("s.txt", TURNED), "--distance"],
    "with labels": lambda: [
        write("s.csv", cells("abld", SHUFFLED), "a,b,label,dist", ","),
        "--distance",
    ],
    "names under other headings": lambda: [
        write(
            "s.csv", cells("abld", np.lexsort((DISTANCES, GENUINE))), "img_1,img_2,label,score", ","
        ),
        "--distance",
    ],
    "scores and labels from numpy": lambda: [
        *saved("s.txt", np.savetxt, np.c_[DISTANCES, GENUINE]),
        "--distance",
    ],
    "two rows a pair": lambda: saved("s.npy", np.save, FEATURES[PAIRS]),
    "a matrix called scores": lambda: [
        *saved("s.npz", np.savez, scores=SQUARE, names=NAMES),
        "--distance",
    ],
    "one of several": lambda: [LISTS["BFW"](), "--distance", "--columns", "score=senet"],
    "bare": lambda: [*saved("s.txt", np.savetxt, -DISTANCES), "--similarity"],
    "bare, headed": lambda: [write("s.csv", cells("id"), ",score", ","), "--distance"],
    "bare, with labels": lambda: [write("s.txt", cells("dl")), "--distance"],
    "a column": lambda: [*saved("s.npy", np.save, -DISTANCES[:, None]), "--similarity"],
    "MATLAB": lambda: [*saved("s.mat", savemat, {"x": DISTANCES}), "--distance"],
}


@pytest.mark.parametrize("kind", SYSTEMS)
def test_each_kind_of_system(run, net, kind):
    system = SYSTEMS[kind]()
    assert_right(run.json("verify", "--pairs", net, *system)["results"][0])
    if "--names" not in system:
        run("convert", system[0], "stored.h5", "--pairs", net, *system[1:])
        assert_right(run.json("verify", "--pairs", net, "stored.h5")["results"][0])


@pytest.mark.parametrize("labels", ["l.npy", "l.txt"])
def test_labels_alone_give_the_figures_but_no_winner(run, here, labels):
    np.save("l.npy", GENUINE)
    write("l.txt", cells("t"), "issame")
    np.save("a.npy", FEATURES[PAIRS.ravel()])
    np.save("b.npy", WORSE[PAIRS.ravel()])
    found = run.json("verify", "--pairs", labels, "a.npy", "b.npy")
    assert_right(found["results"][0])
    assert all(pair["finding"] is None for pair in found["comparisons"])
    (claim,) = claims(found["comparisons"][0]["conclusion"])
    assert (claim.a, claim.verdict, claim.b) == ("a", "ahead", "b")


def test_scores_in_another_order_are_refused(run, net):
    write("labelled.txt", cells("dl", BY_KIND))
    np.save("bare.npy", DISTANCES[BY_KIND])
    np.save("rows.npy", FEATURES[PAIRS[BY_KIND].ravel()])
    verify = ["verify", "--pairs", net]
    assert "different labels for pair 13" in run.refused(*verify, "labelled.txt", "--distance")
    assert "another order" in run.refused(*verify, "bare.npy", "--distance")
    assert "not in the order" in run.refused(*verify, "rows.npy")
    np.savez("own.npz", embeddings=FEATURES[PAIRS.ravel()], issame=~GENUINE)
    assert "different labels" in run.refused(*verify, "own.npz")
    run("convert", "bare.npy", "bare.h5", "--distance", "--pairs", net)
    assert "another order" in run.refused(*verify, "bare.h5")


def test_a_missing_or_surplus_score_is_an_error(run, net):
    verify = ["verify", "--distance", "--pairs", net]
    np.save("short.npy", DISTANCES[1:])
    assert "239 scores without names" in run.refused(*verify, "short.npy")
    write("fewer.txt", cells("abd", range(1, 240)))
    assert "no score for 1 pair" in run.refused(*verify, "fewer.txt")
    missed = run.json(*verify, "fewer.txt", "--failures", "miss")["results"][0]
    assert_right(missed, np.append(9, DISTANCES[1:]))
    for found in run.json(*verify, "net.npz", "fewer.txt", "--failures", "drop")["results"]:
        assert_right(found, kept=slice(1, None))
    for extra in ([NAMES[0], NAMES[99], 0.5], next(cells("abd"))):
        write("more.txt", [*cells("abd"), extra])
        assert "1 score beyond the pairs" in run.refused(*verify, "more.txt")
    assert (
        "their pairs are not compared: 1 of more"
        in run(*verify, "more.txt", "--failures", "drop").stdout
    )


def test_a_list_that_was_cut_or_has_no_folds(run, net):
    write("cut.txt", list(lfw_lines())[:-1], "10 12")
    assert "promises 120 pairs" in run.refused("verify", "--pairs", "cut.txt", "net.npz")
    write("mixed.txt", cells("abl", SHUFFLED))
    shown = run("verify", "--pairs", "mixed.txt", "net.npz").stdout
    assert "no folds in mixed" in shown


def test_folds_need_both_kinds(run, net):
    write("p.csv", ([*row[:3], row[2] * row[3]] for row in cells("ablf")), "a,b,label,fold", ",")
    assert "only one kind" in run.refused("verify", "--pairs", "p.csv", "net.npz")


def test_the_people_that_a_system_states_count_though_an_image_failed(run, here):
    names = [f"{chr(97 + i % 26)}{i * 7}x" for i in range(180)]
    write("p.txt", ([names[a], names[b], int(same)] for (a, b), same in zip(PAIRS, GENUINE)))
    np.savez("net.npz", features=FEATURES[1:], names=names[1:], subjects=np.arange(1, 180) // 3)
    rows = ([names[a], a // 3, names[b], b // 3, d] for (a, b), d in zip(PAIRS, DISTANCES))
    write("s.csv", rows, "probe,probe_subject,gallery,gallery_subject,score", ",")
    for system in (["net.npz", "--failures", "miss"], ["s.csv", "--distance"]):
        assert run.json("verify", "--pairs", "p.txt", *system)["results"][0]["subject_aware"]


def test_stated_people_must_agree_with_the_labels(run, net):
    write("who.csv", ((n, PEOPLE[i // 6]) for i, n in enumerate(NAMES)), "image,subject", ",")
    assert "contradict" in run.refused("verify", "--pairs", net, "net.npz", "--subjects", "who.csv")


def test_a_wrong_label_among_many_counts_as_it_is(run, net):
    write("p.txt", [*two_lines(False)] * 2 + [[NAMES[i].split("/")[1], 0] for i in (0, 2)])
    result = run("verify", "--pairs", "p.txt", "net.npz", "worse.npz", "--format", "json")
    assert "1 impostor pair that the genuine pairs show to be of one person" in result.stderr
    found = json.loads(result.stdout)
    assert (
        found["results"][0]["eer_point"]["fmr_cases"] == 241 and found["comparisons"][0]["finding"]
    )


def test_whole_numbers_are_names_as_they_are_spelled(here):
    """The quick way to read them must not make one name of 7 and 007."""
    for spelled, count in (("7", 3), ("007", 4), ("+7", 4)):
        write("p.txt", [(7, 8, 1), (spelled, 9, 0), (8, 9, 0)])
        (pairs,) = csueval.read_protocol("p.txt").pairs.values()
        assert len(pairs.samples) == count and pairs.samples.names[pairs.first[1]] == spelled


def test_only_the_listed_pairs_are_computed(run, net, monkeypatch):
    computed, of_pairs = [], Measure.of_pairs
    monkeypatch.setattr(Measure, "of_pairs", lambda *a: computed.append(len(a[-1])) or of_pairs(*a))
    monkeypatch.setattr("csueval.algorithms.blocks.Comparer.stream", None)
    run("distances", "--features", "net.npz", "--pairs", net, "-p", "measure=L1", "-o", "d.h5")
    assert sum(computed) == 240 == len(csueval.load("d.h5").distances)
    distances = np.abs(np.subtract(*FEATURES[PAIRS.T])).sum(axis=1)
    assert_right(run.json("verify", "--pairs", net, "d.h5")["results"][0], distances)


@pytest.mark.parametrize("algorithm", sorted(set(_OURS) - {"ebgm", "onnx"}))
def test_each_algorithm_gives_a_pair_the_distance_of_its_matrix(study, here, algorithm):
    images = csueval.read_list(study / "photos")
    chosen = [(0, 1), (5, 4), (0, 63), (40, 9), (62, 63)]
    write("p.txt", ([images.names[i], images.names[j], int(i // 4 == j // 4)] for i, j in chosen))
    model = csueval.train(algorithm, study / "faces", listed=study / "lists/train.srt")
    whole = csueval.distances(model, study / "faces", listed=images).to_array()
    listed = csueval.distances(model, study / "faces", pairs="p.txt")
    found = {
        (listed.probes[i], listed.gallery[j]): d
        for i, j, d in zip(*listed.places(), listed.distances)
    }
    wanted = {(images.names[i], images.names[j]): whole[i, j] for i, j in chosen}
    assert found == pytest.approx(wanted, rel=1e-5)


def test_findings_rest_on_pairs_of_people_who_were_not_trained_on(run, net):
    known = {"names": NAMES, "training_subjects": PEOPLE[:12]}
    learned = [f"{who}/other" for who in PEOPLE[:12]]
    np.savez("trained.npz", distances=SQUARE, training_images=learned, **known)
    found = run.json("verify", "--pairs", net, "trained.npz", "worse.npz")
    assert_right(found["results"][0])
    assert found["results"][0]["seen"] == 48 and found["comparisons"][0]["unseen"] == 192
    worse = plain_cosines(*WORSE[PAIRS.T])
    errors = [sum(plain_fold_errors(d[48:], GENUINE[48:], FOLDS[48:])) for d in (worse, DISTANCES)]
    assert found["comparisons"][0]["difference"] == pytest.approx(np.subtract(*errors) / 192)
    (claim,) = claims(found["comparisons"][0]["conclusion"])
    assert claim.measure == "accuracy" and claim.untrained_only


def test_what_is_printed(run, net):
    shown = run("verify", "--pairs", f"Mine={net}", "worse.npz", "net.npz").stdout
    lines, errors = shown.splitlines(), np.array(plain_fold_errors(DISTANCES, GENUINE, FOLDS))
    accuracies = 1 - errors / 24
    of_folds, rates, _ = terminal_tables(shown)
    _, accuracy, wrong, folds = of_folds.row("net").values()
    assert shows(accuracy.text, accuracies.mean(), percent=True) and accuracy.marks == "a"
    assert wrong.text == f"{errors.sum()}/240"
    error = accuracies.std(ddof=1) / 10**0.5
    assert folds.text == f"{100 * accuracies.mean():.2f} ± {100 * error:.2f}"
    assert winners(shown, "accuracy") == {("net", "worse")} and "FNMR" not in shown
    tar = plain_accepted(DISTANCES[GENUINE], DISTANCES[~GENUINE], 0.1) / 120
    cell = rates.cell("net", "TAR")
    assert shows(cell.text, tar, percent=True) and cell.marks == "a"
    assert len(lines) <= 36 and max(map(len, lines)) <= 100
    as_errors = run("verify", "--pairs", net, "worse.npz", "net.npz", "--fmr", 0.1).stdout
    cell = terminal_tables(as_errors)[1].cell("net", "FNMR")
    assert shows(cell.text, 1 - tar, percent=True) and cell.marks == "a" and "TAR" not in as_errors


def test_the_report_of_a_list_of_pairs(run, net):
    run("report", "--protocol", net, "worse.npz", "net.npz", "-o", "r.html")
    page = Path("r.html").read_text()
    (claim,) = claims(page_text(page))
    assert (claim.a, claim.verdict, claim.b, claim.measure) == (
        "net",
        "better",
        "worse",
        "accuracy",
    )
    assert "recognition rate" not in page.lower() and 'alt="det-1"' in page


def test_drawn_folds_share_nobody_and_repeat_no_pair(run, net):
    write("all.csv", ((n, PEOPLE[i // 3]) for i, n in enumerate(NAMES)), "image,subject", ",")
    run("lists", "all.csv", "--pairs", "--train-share", 0, "-o", "lists")
    (pairs,) = csueval.read_protocol("lists/pairs.csv").pairs.values()
    people = np.array(pairs.samples.subjects)[[pairs.first, pairs.second]]
    assert len({(who, k) for side in people for who, k in zip(side, pairs.folds)}) == 60
    assert len(set(map(frozenset, zip(pairs.first, pairs.second)))) == len(pairs) == 360
    assert (np.equal(*people) == pairs.genuine).all()
    assert set(np.bincount(pairs.folds, pairs.genuine)) == {18}
