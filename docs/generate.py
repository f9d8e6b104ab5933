"""Write commands.md and python.md from the code's own declarations:  python docs/generate.py"""

import inspect
import re
import textwrap
from pathlib import Path

from click.testing import CliRunner

import csueval
from csueval.cli.main import TOOLS, command

_COMMANDS = """# Commands

<!-- Written by docs/generate.py. -->

`csu-rank` is also `csueval rank`, and so on. In a clone, `bin/` has a launcher for each. An option
that is not repeatable is refused if it is given twice.

For completion of commands and options, put this in your `.bashrc`; `zsh` and `fish` work too.

```sh
eval "$(csueval completion bash)"
```
"""
_PYTHON = """# Python

<!-- Written by docs/generate.py. -->

[Evaluate your own algorithm](your-algorithm.md#from-python) shows these at work. The examples have
the files of the [tutorial](tutorial.md), and two matrices `old` and `new` of 40 people with 3
images each.

Wherever a function reads a file, it also takes what the file would hold: an array, a tensor, a dict
of arrays as in an `.npz`, or a data frame of pandas or polars. A masked score is a comparison that
failed. A frame's or a Series' own labels are matched with the names, or else it is refused.
"""
SECTIONS = {
    "Analyses": "rank permute compare verify crossval write_report run_study",
    "Results": "Results Results.summary Results.to_frame Results.to_dict Results.to_text "
    "Results.save load_results table",
    "Scores": "from_distances from_similarities from_features fuse load save Matrix",
    "Photographs and models": "find_eyes preprocess_images train distances",
    "Lists and protocols": "read_list read_protocol ImageList Protocol",
    "Functions on arrays": " ".join(f"metrics.{name}" for name in csueval.metrics.__all__),
    "Algorithms of your own": "Algorithm Training Measure parameter",
    "Errors": "InputError",
}


def commands_page() -> str:
    def output(*arguments: str) -> str:
        return CliRunner().invoke(command, arguments, terminal_width=100).stdout

    parts = [_COMMANDS]
    for name, title in TOOLS.items():
        text = output(name, "--help").replace(f"csueval {name}", title, 1)
        parts.append(f"## {title}\n\n```text\n{text}```\n")
    parts.append(f"## Algorithms\n\nSet these with `-p`.\n\n```text\n{output('algorithms')}```\n")
    return "\n".join(parts)


def public(name: str) -> object:
    found = csueval
    for part in name.split("."):
        found = getattr(found, part)
    return found


def _entry(name: str) -> str:
    documented, parts = public(name), [f"### {name}\n"]
    summary, *rest = re.split(r"\n\n(Parameters|Examples)\n-+\n", inspect.getdoc(documented))
    sections = dict(zip(rest[::2], rest[1::2]))
    if inspect.isfunction(documented) or "Parameters" in sections:
        given = (p for p in inspect.signature(documented).parameters.values() if p.name != "self")
        call = inspect.Signature([p.replace(annotation=p.empty) for p in given])
        lines = textwrap.fill(f"csueval.{name}{call}", 100, subsequent_indent="    ")
        parts.append(f"```text\n{lines}\n```\n")
    parts.append(summary.replace("``", "`") + "\n")
    if "Parameters" in sections:
        parts.append(f"```text\n{sections['Parameters'].replace('``', '`')}\n```\n")
    if "Examples" in sections:
        parts.append(f"```pycon\n{sections['Examples']}\n```\n")
    return "\n".join(parts)


def python_page() -> str:
    parts = [_PYTHON]
    for title, names in SECTIONS.items():
        parts += [f"## {title}\n", *map(_entry, names.split())]
    return "\n".join(parts)


PAGES = {"commands.md": commands_page, "python.md": python_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        Path(__file__).with_name(file).write_text(page())
