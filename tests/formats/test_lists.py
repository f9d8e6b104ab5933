import pytest

from csueval.core.errors import InputError
from csueval.formats.learned.weights import read_weights
from csueval.formats.lists.eyes import read_eyes
from csueval.formats.lists.protocol import read_protocol
from csueval.formats.lists.samples import read_list


def written(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.srt", "007.pgm NA.pgm\n1e5.pgm\n"),
        ("a.srt", "\ufeff# people\r\n007.sfi \tNA.sfi \r\n\r\n1e5.sfi # one"),
        ("a.srt", "007 NA\r1e5\r"),
        ("a.csv", "image,subject\n007,1\nNA,1\n1e5,01\n"),
        (
            "a.csv",
            '\ufeffMy list;;\r\n;;\r\nSubject;Age;"File '
            'Name"\r\n1;3;007\r\n;;\r\n1;;NA\r\n01;4;1e5',
        ),
        ("a.txt", "image\tsubject\n007 \t1\nNA\t1\n1e5\t01\n"),
    ],
)
def test_lists_as_people_save_them(tmp_path, name, text):
    assert list(read_list(written(tmp_path, name, text)).groups().values()) == [
        ["007", "NA"],
        ["1e5"],
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.srt", "# nobody\n", "names 0 images"),
        ("a.srt", "a b\nb.pgm\n", "more than once: b"),
        ("a.csv", "a,1\nb,2\n", "no header"),
        ("a.csv", "image,subject\na,1\n\nb,\n", "line 4: the column subject is empty"),
        ("a.csv", "image,subject\na,Smith, J\n", "line 2: there are 3 cells"),
    ],
)
def test_bad_lists(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_list(written(tmp_path, name, text))


def test_a_folder_is_a_list(study):
    assert read_list(study / "photos").groups()["s03"] == ["s03/1", "s03/2", "s03/3", "s03/4"]


@pytest.mark.parametrize(
    "text",
    [
        "a 70.5 116 122 114 9 9 9 9",
        "a.jpg\t70.5\t116\t122\t114\r\n\r\n",
        "name x1 y1 x2 y2\na 70.5 116 122 114\n",
        "Right X;Right Y;File;Left X;Left Y\n122;114;a.png;70,5;116\n",
    ],
)
def test_eye_files(tmp_path, text):
    (line,), faults = read_eyes(written(tmp_path, "eyes", text))
    assert (line.name, line.eyes, faults) == ("a", (70.5, 116, 122, 114), {})


@pytest.mark.parametrize(
    "text", ["1 0.5\n2 0\n", "Weights\r\n1,0.5\r\n2,0", "1;0,5\n2;0\n", "1, 0.5\n2, 0"]
)
def test_weight_files(tmp_path, text):
    assert read_weights(written(tmp_path, "w", text))["weights"].tolist() == [[1, 0.5], [2, 0]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('galery = "a.srt"', "Did you mean gallery"),
        ('gallery = "a.srt"', "needs a gallery and"),
        ('permute = "b.srt"', "names no list"),
        ('gallery = "a.srt"\n[probes]\nx = "a.srt"\ntrain = "a.srt"', "stands under"),
        ("permute = a.srt", "not valid TOML"),
    ],
)
def test_bad_protocols(tmp_path, text, cause):
    written(tmp_path, "a.srt", "a b\n")
    with pytest.raises(InputError, match=cause):
        read_protocol(written(tmp_path, "p.toml", text))


def test_the_feret_folder_is_a_protocol(csu_lists):
    protocol = read_protocol(csu_lists)
    sizes = {name: len(images) for name, images in protocol.probes.items()}
    assert sizes == {"fb": 1195, "fc": 194, "dupI": 722, "dupII": 234}
    assert [len(protocol.gallery), len(protocol.train), len(protocol.permute)] == [1196, 501, 640]
