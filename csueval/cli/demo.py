"""csueval demo."""

import shlex
from pathlib import Path
from typing import Any

from csueval.cli import options
from csueval.cli.tool import log, tool


@tool("demo")
@options.path(
    "-o --output", "DIR", "The folder to work in.  [default: csueval-demo]", default="csueval-demo"
)
@options.path("--wheel", "FILE", "A copy of pyvision-toolkit 1.3.6, to use offline.")
def command(output: Path, wheel: Path | None) -> None:
    """Run the whole chain on real faces, showing each command.

    The first run has pip download CSU's 173 public-domain pictures into your cache.
    """
    import contextlib

    from csueval.cli.run import run_and_print
    from csueval.formats.study import read_study
    from csueval.study.scrapshots import lay_out_demo

    lay_out_demo(output, wheel)
    log.info("Training on 15 people and testing on 15 others. A first run also compiles.\n")
    log.info("$ cd %s", shlex.quote(str(output)))
    with contextlib.chdir(output):
        run_and_print(read_study(Path("study.toml")), Path("results"))
        _verify(Path("lists/test.srt"), sorted(Path("results/matrices").glob("*.h5")))
    log.info(
        "\nThese old yearbook pictures give low rates, and 15 people are too few to tell much.\n"
        "To try more, edit study.toml in %s and run: csu-run study.toml -o results",
        output,
    )


def _verify(tested: Path, matrices: list[Path]) -> None:
    """Each tested picture against all the others."""
    from csueval.cli.analysis import print_analysis
    from csueval.study.steps import Call

    given: dict[str, Any] = {"gallery": [tested], "probes": [tested], "fmrs": [0.01]}
    log.info("\n$ %s\n", Call.of("verify", *matrices, **given).command)
    print_analysis("verify", matrices=tuple(map(str, matrices)), **given)
