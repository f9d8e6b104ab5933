import re
import subprocess

from csueval.study import scrapshots


def test_the_demo_from_an_empty_cache(here, shell_environment, need):
    environment = {**shell_environment, "XDG_CACHE_HOME": str(here / "cache")}
    demo = subprocess.run(["csueval", "demo"], env=environment, text=True, capture_output=True)
    need("pip could not fetch" not in demo.stderr, "pip cannot reach a package index")
    assert demo.returncode == 0, demo.stderr
    assert "$ csu-permute" in demo.stderr and "yearbook" in demo.stderr
    assert "0 probes were among the training images of pca" in demo.stdout
    for sentence in (
        "permutation: pca is better than lbp",
        "others: No finding",
        "EER: pca is better",
    ):
        assert sentence in demo.stdout
    shown = re.search(r"\$ (csu-verify .*)", demo.stderr)[1].split()
    again = subprocess.check_output(shown, cwd=here / "csueval-demo", env=environment, text=True)
    assert demo.stdout.endswith(again)
    lists = here / "csueval-demo/lists"
    trained, tested = (
        {w[:5] for w in (lists / f"{n}.srt").read_text().split()} for n in ("train", "test")
    )
    assert len(trained) == len(tested) == 15 and not trained & tested


def test_another_wheel_is_not_opened(run, here, monkeypatch):
    monkeypatch.setattr(scrapshots, "user_cache_path", lambda name: here / "cache")
    (here / "other.whl").write_bytes(b"PK")
    assert "SHA-256" in run.refused("demo", "--wheel", "other.whl")
