"""Write commands.md from the commands' own declarations:  python docs/generate.py"""

from pathlib import Path

from click.testing import CliRunner

from csueval.cli.main import TOOLS, command

_INTRODUCTION = """# Commands

<!-- Written by docs/generate.py. -->

`csu-rank` is also `csueval rank`, and so on. In a clone, `bin/` has a launcher for each.

For completion of commands and options, put this in your `.bashrc`; `zsh` and `fish` work too.

```sh
eval "$(csueval completion bash)"
```
"""


def page() -> str:
    def output(*arguments: str) -> str:
        return CliRunner().invoke(command, arguments, terminal_width=100).stdout

    parts = [_INTRODUCTION]
    for name, title in TOOLS.items():
        text = output(name, "--help").replace(f"csueval {name}", title, 1)
        parts.append(f"## {title}\n\n```text\n{text}```\n")
    parts.append(f"## Algorithms\n\nSet these with `-p`.\n\n```text\n{output('algorithms')}```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).with_name("commands.md").write_text(page())
