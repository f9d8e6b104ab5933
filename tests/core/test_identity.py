import numpy as np
import pytest

from csueval.core.errors import InputError
from csueval.core.list_subjects import identify
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList, Samples
from csueval.core.scores import Matrix


def srt(text):
    return ImageList.from_groups(line.split() for line in text.split(";"))


def cast(gallery, probes, matrices=(), subjects=None, **options):
    protocol = Protocol(srt(gallery), {"p": srt(probes)}, subjects=subjects and srt(subjects))
    found = identify(protocol, matrices, **options)
    return found.rule, [found.gallery.subjects.index(s) for s in found.probes["p"].subjects]


def knowing(probe_subjects):
    return Matrix.from_array(np.zeros((2, 2)), Samples("cd", probe_subjects), Samples("ab", "xy"))


def test_each_source_of_identity():
    assert cast("00001a;00002a", "00002b;00001b") == (
        "by the first 5 characters of the name",
        [1, 0],
    )
    assert cast("s1/1;s2/1", "s2/2 s2/3") == ("by folder 1", [1, 1])
    assert cast("a;b", "c;d", [knowing("yx")]) == ("as stored in the matrix", [1, 0])
    assert cast("a;b", "c;d", [knowing("yx")], "a c;b d") == ("as stated in the list", [0, 1])


@pytest.mark.parametrize(
    ("gallery", "probes", "options", "cause"),
    [
        ("00001a;00002a", "00001b", {"id_width": 4}, "would be one person"),
        ("00001a;00002a", "00001b 00002b", {}, "would be two people"),
        ("00001a;00002a", "00003b", {}, "no mate"),
        ("x/00001a;y/00002a", "x/00002b", {}, "different answers"),
        ("a;b", "c d", {"subjects": "a c;b d"}, "contradict"),
        ("a;b", "c;d", {"matrices": [knowing("xy"), knowing("yx")]}, "disagree"),
    ],
)
def test_doubtful_identity_is_refused(gallery, probes, options, cause):
    with pytest.raises(InputError, match=cause):
        cast(gallery, probes, **options)
