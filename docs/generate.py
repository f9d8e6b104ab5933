"""Write commands.md from the commands' own declarations:  python docs/generate.py"""

from pathlib import Path

from click.testing import CliRunner

from csueval.cli.main import TOOLS, command


def page() -> str:
    def output(*arguments: str) -> str:
        return CliRunner().invoke(command, arguments, terminal_width=100).stdout

    parts = [
        "# Commands\n\n<!-- Written by docs/generate.py. -->\n\n"
        "`csu-rank` is also `csueval rank`, and so on. In a clone, `bin/` has a launcher for "
        "each.\n"
    ]
    for name in TOOLS:
        title = f"csueval {name}" if name in ("demo", "algorithms", "classic") else f"csu-{name}"
        text = output(name, "--help").replace(f"csueval {name}", title, 1)
        parts.append(f"## {title}\n\n```text\n{text}```\n")
    parts.append(f"## Algorithms\n\nSet these with `-p`.\n\n```text\n{output('algorithms')}```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).with_name("commands.md").write_text(page())
