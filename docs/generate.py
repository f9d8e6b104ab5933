"""Write commands.md and python.md from the code's own declarations:  python docs/generate.py"""

import inspect
import re
import textwrap
from collections import Counter
from pathlib import Path

import click
from click.testing import CliRunner

import csueval
from csueval.cli.main import TOOLS, command

_COMMANDS = """# Commands

<!-- Written by docs/generate.py. -->

`csu-rank` is also `csueval rank`, and so on. In a clone, `bin/` has a launcher for each. An option
that is not repeatable is refused if it is given twice. Every command takes `-h` or `--help`,
`--version`, and `-q` or `--quiet`, which turns off messages and progress bars.

Options that several commands have are described once, under [Shared options](#shared-options).

For completion of commands and options, put this in your `.bashrc`; `zsh` and `fish` work too.

```sh
eval "$(csueval completion bash)"
```
"""
_PYTHON = """# Python

<!-- Written by docs/generate.py. -->

[Evaluate your own algorithm](your-algorithm.md#from-python) shows these at work. The examples have
the files of the [tutorial](tutorial.md), and two matrices `old` and `new` of 40 subjects with 3
images each. `help()` has an example of every function.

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


_EVERYWHERE = {"--quiet", "--version", "--help"}
Option = tuple[str, str, str]  # its flag, and the two columns of its help


def _options(tool: click.Command) -> list[Option]:
    context = click.Context(tool)
    return [
        (max(option.opts, key=len), *record)
        for option in tool.params
        if isinstance(option, click.Option) and not _EVERYWHERE & set(option.opts)
        if (record := option.get_help_record(context))
    ]


def _shared(tools: list[click.Command]) -> list[Option]:
    """Each flag in its commonest meaning, if several commands have that."""
    counts = Counter(option for tool in tools for option in _options(tool))
    commonest = {option[0]: option for option, _ in reversed(counts.most_common())}
    return sorted(option for option in commonest.values() if counts[option] > 1)


def _listed(options: list[Option]) -> str:
    text = click.HelpFormatter(width=100)
    if options:
        with text.section("Options"):
            text.write_dl([option[1:] for option in options])
    return text.getvalue()


def _help(title: str, tool: click.Command, shared: list[Option]) -> str:
    context = click.Context(tool, info_name=title, terminal_width=100)
    text = context.make_formatter()
    tool.format_usage(context, text)
    tool.format_help_text(context, text)
    if isinstance(tool, click.Group):
        tool.format_commands(context, text)
    own = _listed([option for option in _options(tool) if option not in shared])
    body = "\n".join(filter(None, [text.getvalue(), own]))
    parts = [f"## {title}\n", f"```text\n{body}```\n"]
    if others := [f"`{option[0]}`" for option in _options(tool) if option in shared]:
        parts.append(f"[Shared](#shared-options): {', '.join(others)}.\n")
    return "\n".join(parts)


def _algorithms() -> str:
    """A parameter that is described already keeps only its name and default."""
    listing = CliRunner().invoke(command, ["algorithms"], terminal_width=100).stdout
    described, paragraphs = set(), []
    for paragraph in listing.strip().split("\n\n"):
        summary, *parameters = re.split(r"\n(?=  \S)", paragraph)
        lines, again = [summary], []
        for parameter in parameters:
            setting, *meaning = parameter.split()
            key = setting.partition("=")[0], *meaning
            if key in described:
                again.append(setting)
            else:
                lines.append(parameter)
            described.add(key)
        paragraphs.append("\n".join(lines + [f"  As above: {', '.join(again)}"] * bool(again)))
    return "\n\n".join(paragraphs)


def commands_page() -> str:
    context = click.Context(command)
    tools = {title: command.get_command(context, name) for name, title in TOOLS.items()}
    shared = _shared(list(tools.values()))
    parts = [_COMMANDS, *(_help(title, tool, shared) for title, tool in tools.items())]
    parts.append(f"## Shared options\n\n```text\n{_listed(shared)}```\n")
    parts.append(f"## Algorithms\n\nSet these with `-p`.\n\n```text\n{_algorithms()}\n```\n")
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
    like_another = name.startswith("metrics.") and "As for" in sections["Parameters"]
    if "Examples" in sections and not like_another:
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
