import re
import subprocess

import pytest

import csueval
from csueval.formats.stored.folder import new_folder
from csueval.study import demo
from tests.reading import flowing, page_text, terminal_tables, undecided, winners


@pytest.fixture(scope="module")
def shown(tmp_path_factory, shell_environment, need):
    """Runs a command in a folder, with the cache that a first demo has filled."""
    home = tmp_path_factory.mktemp("demo")
    environment = {**shell_environment, "XDG_CACHE_HOME": str(home / "cache")}

    def shown(*words, folder=home):
        return subprocess.run(words, cwd=folder, env=environment, text=True, capture_output=True)

    shown.first, shown.folder = shown("csueval", "demo"), home / "csueval-demo"
    need("pip could not fetch" not in shown.first.stderr, "pip cannot reach a package index")
    assert shown.first.returncode == 0, shown.first.stderr
    return shown


def test_the_images_are_orls_with_their_credit(shown):
    images = csueval.read_list(shown.folder / "photos")
    assert (len(images.names), len(set(images.subjects))) == (248, 37)
    for text in (shown.first.stderr, (shown.folder / "CREDIT.txt").read_text()):
        assert "AT&T Laboratories Cambridge" in flowing(text)


def test_it_shows_a_significant_difference_and_one_that_is_not(shown):
    text = shown.first.stdout
    assert winners(text) and undecided(text)
    assert all(float(row[1].text) > 40 and row[1].interval for row in terminal_tables(text)[0].rows)
    assert max(map(len, text.splitlines())) <= 100


def test_it_ends_with_the_path_of_a_report_that_accuses_nobody(shown):
    page = page_text((shown.folder.parent / shown.first.stderr.split()[-1]).read_text())
    assert winners(page) >= winners(shown.first.stdout) and "Suspect" not in page


def test_the_command_that_it_shows_prints_the_same(shown):
    words = re.search(r"(?m)^\$ (csu-rank .*?) (-o|--output) ", shown.first.stderr)[1].split()
    assert shown(*words, folder=shown.folder).stdout == shown.first.stdout


def test_in_a_folder_that_the_demo_of_an_earlier_release_left(shown, study, here):
    """That had other faces and lists, and a study.toml, whose results are there too."""
    with new_folder(folder := here / "csueval-demo", "demo", {}) as written:
        for file in (f for f in study.glob("[pl]*/**/*.*") if f.is_file()):
            written.write(str(file.relative_to(study)), file.read_bytes())
    data = '[data]\nimages = "photos"\nprotocol = "lists"\n[preprocess]\npreset = "resize"\n'
    (folder / "study.toml").write_text(f"{data}[algorithms.pca]\n[algorithms.lbp]\n")
    assert shown("csu-run", "study.toml", "-o", "results", folder=folder).returncode == 0
    again = shown("csueval", "demo", folder=here)
    assert (again.returncode, again.stdout) == (0, shown.first.stdout), again.stderr
    assert (folder / "study.toml").exists()


def test_another_wheel_is_not_opened(run, here, monkeypatch):
    monkeypatch.setattr(demo, "user_cache_path", lambda name: here / "cache")
    (here / "other.whl").write_bytes(b"PK")
    assert "SHA-256" in run.refused("demo", "--wheel", "other.whl")
