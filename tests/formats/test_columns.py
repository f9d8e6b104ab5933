"""The role of each column, on inputs whose right values are known."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import io

import csueval
from csueval.core.errors import InputError
from csueval.formats.lists.covariates import read_covariates
from csueval.formats.lists.eyes import read_eyes
from csueval.formats.scores.features import read_feature_rows
from csueval.formats.text import streams

# At 0.6 one of each kind is wrong.
GENUINE, IMPOSTOR = [0.9, 0.8, 0.35, 0.6, 0.7], [0.65, 0.4, 0.3, 0.2, 0.1]


def read_features(*files):
    return read_feature_rows(*files).named()


def eer(run, *arguments):
    return run.json("verify", *arguments, "--similarity")["results"][0]["eer"]


@pytest.mark.parametrize(
    ("header", "line", "between"),
    [
        ("score,label\n", "{0},{1}", "\n"),
        (",0\n", "{2},{0}", "\n"),
        ("", "{0} {1}", "\n"),
        ("", "{0} a{2} b{2}", "\n"),
        ("frame quality score\n", "{2} 0.5{2} {0}", "\n"),
        ('"x"\n', '"{2}" {0}', "\n"),
        ('"","x"\n', '"{2}",{0}', "\n"),
        ("", "{2},7 {0}", "\n"),
        ("", "{2}\ta.jpg b.jpg {0}", "\n"),
        ("", "score: {0}", "\n"),
        ("similarity,match\n", "{0},yes", "\n"),
        ("", "{0}", ","),
        ("", "{0}", " "),
    ],
)
def test_scores_of_one_kind(run, here, header, line, between):
    for file, scores, label in (("g", GENUINE, 1), ("i", IMPOSTOR, 0)):
        lines = (line.format(score, label, i) for i, score in enumerate(scores))
        (here / file).write_text(header + between.join(lines) + "\n")
    assert eer(run, "--genuine", "g", "--impostor", "i") == 0.2


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("0\n0.9\n0.4", [], "line 1: 0 could be a score, or the heading"),
        ("0\n0.9\n0.4", ["--columns", "score"], "line 1: 0 could be a score, or the heading"),
        ("# similarity of pairs\n1 2 0.9\n3 4 0.4", [], "which column has the scores"),
        ("a 40.5 90\nb 33.1 40", [], "which column has the scores"),
    ],
)
def test_scores_of_one_kind_that_have_two_readings(run, here, text, options, cause):
    (here / "g").write_text(text + "\n")
    np.savetxt("i", IMPOSTOR)
    assert cause in run.refused(
        "verify", "--genuine", "g", "--impostor", "i", "--similarity", *options
    )


@pytest.mark.parametrize(
    ("header", "line", "options"),
    [
        ("score,match,actual", "{score},{decision},{truth}", []),
        ("label,prediction,score", "{truth},{decision},{score}", []),
        ("score,match,really", "{score},{decision},{truth}", ["--columns", "label=really"]),
        ("", "{truth:.18e} {score:.18e}", []),
        ('"label","score"', '"{i}{truth}",{truth},{score}', []),
        ("i,j,label,score\n7,7,1,1.0\n8,8,1,1.0\n9,9,1,1.0", "{i},1{other},{truth},{score}", []),
        (
            "source,target,label,score\nx.jpg,x.jpg,1,1.0",
            "a{i}.jpg,b{other}.jpg,{truth},{score}",
            [],
        ),
        ("model,test,label,score", "m{truth}{i},t{other},{truth},{score}", []),
        ("label,score", "{letter},{score}", []),
        ("", "p{i} p{other} {truth} {score}", []),
        ("probe,gallery,score", "p{i}_1,p{other}_2,{score}", ["--id-width", "2"]),
        ("one,two,label,score\nx.jpg,x.jpg,1,1.0", "a{i}.jpg,b{other}.jpg,{truth},{score}", []),
    ],
)
def test_the_truth_of_each_pair(run, here, header, line, options):
    lines = [header]
    for n, score in enumerate(GENUINE + IMPOSTOR):
        truth, i = int(n < 5), n % 5
        cells = {"decision": score > 0.5, "letter": "FT"[truth], "other": (i + 1 - truth) % 5}
        lines.append(line.format(score=score, truth=truth, i=i, **cells))
    (here / "s").write_text("\n".join(lines) + "\n")
    (found,) = run.json("verify", "--scores", "s", "--similarity", *options)["results"]
    assert (found["eer"], found["auc"]) == pytest.approx((0.2, 0.88))


def test_files_are_not_bobs_subjects(run, here):
    (here / "s").write_text("a.jpg a.jpg 1 0.9\na.jpg b.jpg 2 0.5\nb.jpg b.jpg 3 0.8\n")
    assert "which of these columns" in run.refused("verify", "--scores", "s", "--similarity")


def test_matrices_as_pandas_saves_them(here):
    table = pd.DataFrame(VALUES, NAMES, list("wxyz")).rename_axis("probe")
    table.reset_index().to_csv("named.csv")
    named = csueval.load("named.csv", similarity=False)
    assert named.probes == tuple(NAMES) and (named.to_array() == VALUES).all()
    (here / "p").write_text("\n".join(NAMES)), (here / "g").write_text("w\nx\ny\nz")
    for index in (True, False):
        pd.DataFrame(VALUES).to_csv("bare.csv", index=index)
        bare = csueval.load("bare.csv", similarity=False, probes="p", gallery="g")
        assert (bare.to_array() == VALUES).all()


def test_pandas_numbers_above_labels_and_scores_are_no_impostor(run, here):
    (here / "s").write_text("0,1\n1,0.9\n1,0.4\n0,0.5\n0,0.1\n")
    assert "the heading that pandas" in run.refused("verify", "--scores", "s", "--similarity")


def test_a_table_of_all_pairs_whose_sides_are_named_from_two_folders(run, here):
    products, order = VALUES @ VALUES.T, [3, 0, 5, 1, 4, 2]
    lines = (f"../{NAMES[i]},/home/{NAMES[j]},{products[i, j]}\n" for i in range(6) for j in order)
    (here / "s").write_text("".join(lines))
    options = ["--scores", "s", "--similarity", "--subject-folder", "-1"]
    assert "compares each with itself" in run.refused("verify", *options)


def test_scores_as_arrays(run, here):
    scores, labels = np.array(GENUINE + IMPOSTOR), np.arange(10) < 5
    np.save("g.npy", GENUINE), np.save("i.npy", np.c_[IMPOSTOR])
    np.save("both.npy", np.c_[scores, labels])
    np.savez("kinds.npz", genuine=GENUINE, impostor=IMPOSTOR)
    np.savez("labelled.npz", scores=scores, labels=labels)
    io.savemat("labelled.mat", {"Score": scores, "label": 2.0 * labels - 1, "about": "a test"})
    io.savemat("g.mat", {"anything": GENUINE})
    for file in ("both.npy", "kinds.npz", "labelled.npz", "labelled.mat"):
        assert eer(run, "--scores", file) == 0.2
    for file in ("g.npy", "g.mat", "kinds.npz"):
        assert eer(run, "--genuine", file, "--impostor", "i.npy") == 0.2
    assert eer(run, "--scores", "both.npy", "--columns", "score,label") == 0.2
    assert "one row or column" in run.refused(
        "verify", "--genuine", "both.npy", "--impostor", "i.npy", "--similarity"
    )


def test_trials_that_number_models_and_tests_apart(run, here):
    places = ["1 1", "1 2", "2 3", "2 4", "3 5", "2 2", "3 3", "1 4", "3 1", "2 5"]
    lines = (f"{p} {int(i < 5)} {s}\n" for i, (p, s) in enumerate(zip(places, GENUINE + IMPOSTOR)))
    (here / "s").write_text("".join(lines))
    assert (
        eer(run, "--scores", "s")
        == eer(run, "--scores", "s", "--columns", "probe,gallery,label,score")
        == 0.2
    )


@pytest.mark.parametrize(
    ("note", "count"),
    [('"two\nlines, or more"', 4), ('5" tall', 4), ('"open', None), ('"open\nx,9,5"', None)],
)
def test_a_quote_never_swallows_rows(here, note, count):
    (here / "a.csv").write_text(f"image,subject,note\na,1,\nb,1,{note}\nc,2,ok\nd,2,ok\n")
    if count:
        assert len(csueval.read_list("a.csv")) == count
    else:
        with pytest.raises(InputError, match="line 3: a quote opens"):
            csueval.read_list("a.csv")


def test_a_fault_far_down_has_its_own_line(here, monkeypatch):
    monkeypatch.setattr(streams, "_STEP", 500)
    lines = ["probe,gallery,score", *(f"p{i},g,0.5" for i in range(400))]
    lines[100] = ""
    for fault, cause in (("p,g,O.5", "'O.5' is not a number"), ('p,g,"0,5"', "'0,5' has a comma")):
        (here / "s.csv").write_text("\n".join([*lines, fault, "q,g,1.5\n"]))
        with pytest.raises(InputError, match=f"line 402: {cause}"):
            csueval.load("s.csv", similarity=True)


def test_a_long_table_takes_little_memory(here):
    # This counts Python's and numpy's memory, which is all that grows with the table.
    order = np.random.default_rng(0).permutation(1_000_000)
    lines = (f"p{k // 1000},{k // 1000},g{k % 1000},{k % 1000},0.{k}\n" for k in order.tolist())
    (here / "s.csv").write_text(
        "probe,probe_subject,gallery,gallery_subject,score\n" + "".join(lines)
    )
    (here / "small.csv").write_text("a,b,1\na,c,2\n")
    csueval.load("small.csv", similarity=True)
    tracemalloc.start()
    matrix = csueval.load("s.csv", similarity=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matrix.shape == (1000, 1000) and peak < 80 * len(order)


@pytest.mark.parametrize(
    "text",
    [
        "a/1.jpg 0\na/2.jpg 0\nb/1.jpg 1\n",
        "7,a/1\n7,a/2\n8,b/1\n",
        "filename,person_name,label\na/1,Ann,0\na/2,Ann,1\nb/1,Bo,0\n",
        '"image" "subject"\n"1" "a/1" "Ann Lee"\n"2" "a/2" "Ann Lee"\n"3" "b/1" "Bo"\n',
        "# image,subject\na/1,x\na/2,x\nb/1,y\n",
    ],
)
def test_lists(here, text):
    (here / "list.txt").write_text(text)
    assert list(csueval.read_list("list.txt").groups().values()) == [["a/1", "a/2"], ["b/1"]]


def test_lists_that_do_not_say_who_is_who(here):
    (here / "a.csv").write_text("file,who,label\na,Ann,0\nb,Bo,1\nc,Cy,1\n")
    with pytest.raises(InputError, match="label has only 0 and 1"):
        csueval.read_list("a.csv")
    assert csueval.read_list("a.csv", columns="subject=who").subjects == ("Ann", "Bo", "Cy")
    (here / "a.csv").write_text(
        "file,who,class\na,Ann,f\nb,Ann,f\nc,Bo,m\nd,Bo,m\ne,Cy,m\nf,Cy,m\n"
    )
    with pytest.raises(InputError, match="class has fewer values"):
        csueval.read_list("a.csv")
    (here / "a.csv").write_text("picture,celebrity\na.jpg,1\nb.jpg,1\nc.jpg,2\n")
    assert csueval.read_list("a.csv", columns="image,subject").names == ("a", "b", "c")
    (here / "a.xlsx").write_bytes(b"PK\3\4\0")
    with pytest.raises(InputError, match="workbook"):
        csueval.read_list("a.xlsx")


EYES, REST = "60 80 120 82", "90 112 68 140 112 141"


@pytest.mark.parametrize(
    "text",
    [
        f"a 30 20 150 170 {EYES} {REST}",
        f"a 30 20 120 150 0.99 {EYES} {REST}",
        f"a 17 {EYES} {REST}",
        f"a {EYES} {REST} 30 20 150 170",
        f"a {EYES} 0.98",
        "a 60 120 90 68 112 80 82 112 140 141",
        f"1\nlefteye_x lefteye_y righteye_x righteye_y nose_x nose_y a b c d\na {EYES} {REST}",
        f"file x0 y0 x1 y1 x2 y2 x3 y3 x4 y4\na {EYES} {REST}",
        f"file x1 y1 x2 y2 x3 y3 x4 y4 x5 y5\na {EYES} {REST}",
        "file,x1,y1,x2,y2,lx,ly,rx,ry\na,30,20,150,170,60,80,120,82",
    ],
)
def test_the_eyes_among_other_numbers(here, text):
    (here / "e.txt").write_text(text + "\n")
    (line,), faults = read_eyes(here / "e.txt")
    assert (line.name, line.eyes, faults) == ("a", (60, 80, 120, 82), {})


@pytest.mark.parametrize(
    "text",
    [
        "a 30 20 150 170",
        "image,x1,y1,x2,y2\na,30,20,150,170",
        f"a 30 90 120 130 {EYES}",
        "file,x,y,w,h\na,30,90,120,130",
        "\n".join(f"a{i} {300 + 9 * i} 180 148 175 0.99" for i in range(12)),
        "\n".join(f"a{i} 130 {250 - 4 * i} 230 260" for i in range(28)),
        "image,x1,y1,x2,y2,x3,y3,x4,y4,x5,y5\na,135,100,115,101,65,100,85,101,100,135",
    ],
)
def test_a_box_is_never_taken_for_the_eyes(here, text):
    (here / "e.txt").write_text(text + "\n")
    with pytest.raises(InputError, match="which of these numbers are the eyes"):
        read_eyes(here / "e.txt")


@pytest.mark.parametrize("count", [1, 4, 30, 600])
@pytest.mark.parametrize(("x", "y", "ratio"), [(400, 150, 1.2), (350, 210, 1), (40, 170, 1.15)])
def test_boxes_from_a_fixed_camera_are_not_eyes(here, count, x, y, ratio):
    rng = np.random.default_rng(1)
    widths = rng.integers(175, 205, count)
    corners = np.array([x, y]) + rng.integers(-10, 11, (count, 2))
    lines = (
        f"a{i} {x} {y} {w} {ratio * w:.0f}" for i, ((x, y), w) in enumerate(zip(corners, widths))
    )
    (here / "e.txt").write_text("\n".join(lines))
    with pytest.raises(InputError, match="columns"):
        read_eyes(here / "e.txt")
    assert len(read_eyes(here / "e.txt", "image,left_x,left_y,right_x,right_y")[0]) == count


@pytest.mark.parametrize("order", [1, -1])
def test_eyes_from_a_fixed_camera_are_not_boxes(here, order):
    rng = np.random.default_rng(1)
    middles = 200 + 230j + rng.normal(0, 10, 60) + 1j * rng.normal(0, 10, 60)
    halves = order * 35 * np.exp(1j * rng.normal(0, 0.05, 60))
    eyes = np.column_stack([middles - halves, middles + halves]).view(float).round()
    (here / "e.txt").write_text(
        "".join(f"a{i} {' '.join(map(str, e))}\n" for i, e in enumerate(eyes))
    )
    assert [list(line.eyes) for line in read_eyes(here / "e.txt")[0]] == eyes.tolist()


VALUES = np.random.default_rng(0).normal(size=(6, 4)).round(3)
NAMES = [f"p{i // 2}/{i}" for i in range(6)]


@pytest.mark.parametrize(
    "line",
    [
        "{name},{person},{commas}",
        "{name},{commas},{person}",
        '{name},"[{commas}]"',
        "{name},[{spaces}]",
        "{name},{spaces}",
        "{name}\t[{commas}]",
        "{name} [ {spaces} ]",
        "{name}\t{commas}",
        "{name} {commas}",
        "{name},{semicolons}",
    ],
)
def test_features_without_a_header(here, line):
    between = {"commas": ",", "spaces": " ", "semicolons": ";"}
    cells = ({key: mark.join(map(str, r)) for key, mark in between.items()} for r in VALUES)
    lines = (line.format(name=NAMES[i], person=i // 2, **c) + "\n" for i, c in enumerate(cells))
    (here / "f.txt").write_text("".join(lines))
    features = read_features(here / "f.txt")
    assert features.samples.names == tuple(NAMES) and (features.values == VALUES).all()


@pytest.mark.parametrize(
    ("header", "line", "cause"),
    [
        ("0,1,2,3,4", "{name},{commas}", None),
        ("image,box,embedding", '{name},"[1, 2, 9, 9]","[{commas}]"', None),
        ("image,box,e0,e1,e2,e3", '{name},"[1, 2, 9, 9]",{commas}', "several sets of numbers"),
        ("", "{name},{person},{camera},{commas}", "column 3 has whole numbers"),
        ("", "{name},112,112,{commas}", "with columns='image,-,-,features'"),
        ("path,who,label,e0,e1,e2,e3", "{name},p{person},{sex},{commas}", "label has fewer values"),
    ],
)
def test_features_beside_other_numbers(here, header, line, cause):
    cells = (
        {"commas": ",".join(map(str, r)), "camera": i % 2, "sex": "fm"[i < 2]}
        for i, r in enumerate(VALUES)
    )
    lines = (line.format(name=NAMES[i], person=i // 2, **c) for i, c in enumerate(cells))
    (here / "f.csv").write_text("\n".join([header, *lines, ""]))
    if cause:
        with pytest.raises(InputError, match=cause):
            read_features(here / "f.csv")
    else:
        assert (read_features(here / "f.csv").values == VALUES).all()


def test_features_as_arrays_with_only_their_people(here):
    np.save("f.npy", VALUES), np.save("labels.npy", np.arange(6) // 2)
    io.savemat("f.mat", {"features": VALUES.T, "labels": np.arange(6.0) // 2})
    for features in (
        read_features(here / "f.npy", here / "labels.npy"),
        read_features(here / "f.mat"),
    ):
        assert features.samples.subjects == tuple("001122") and (features.values == VALUES).all()


def test_a_shortened_vector_is_refused(here):
    (here / "f.csv").write_text("image,embedding\na,[0.1 0.2 ... 0.4]\nb,[0.3 0.1 ... 0.2]\n")
    with pytest.raises(InputError, match=r"line 2: .* is not a whole list"):
        read_features(here / "f.csv")


def test_covariates(here):
    probes = csueval.ImageList(["x/1", "x/2", "x/3"], ["07", "8", "9"])
    (here / "a.csv").write_text("subject,name,age\n7,1,20\n8,Bo,30\n9,Cy,30\n")
    assert list(read_covariates(here / "a.csv", ["age"]).levels(probes)["age"][1]) == [
        "20",
        "30",
        "30",
    ]
    (here / "a.csv").write_text("label,person,age\n9,7,20\n8,8,30\n7,9,30\n")
    assert read_covariates(here / "a.csv", ["age"]).levels(probes)["age"][1][0] == "20"
    (here / "a.csv").write_text("subject,age\n7,20\n8,3O\n9,30\n")
    with pytest.raises(InputError, match="line 3: '3O' is not a number, unlike the rest of age"):
        read_covariates(here / "a.csv", ["age"])


def test_a_total_is_no_score(run, here):
    (here / "g").write_text("name,score\na,0.9\nb,0.8\nTotal,1.7\n")
    np.savetxt("i", IMPOSTOR)
    message = run.refused("verify", "--genuine", "g", "--impostor", "i", "--similarity")
    assert "line 4: it ends with 'Total'" in message
