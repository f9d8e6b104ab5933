"""The manual's ``sh`` and ``python`` blocks run, page by page, on made-up data.

``console`` blocks hold what other tests or CI run: make, the demo, the pipelines, the benchmarks.
"""

import re
import runpy
import subprocess
from pathlib import Path

import pytest

from tests import madeup

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def script(page):
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.M | re.S)
    return "\n".join(
        code if kind == "sh" else f"python - <<'END'\n{code}END" for kind, code in blocks
    )


@pytest.mark.parametrize("page", list(filter(script, PAGES)), ids=lambda page: page.name)
def test_commands_run(page, here, shell_environment):
    madeup.write_study(here)
    run = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script(page)],
        env=shell_environment,
        text=True,
        capture_output=True,
    )
    assert run.returncode == 0, run.stderr


def test_the_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs/generate.py"))["page"]()
    assert (ROOT / "docs/commands.md").read_text() == generated, "run python docs/generate.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
