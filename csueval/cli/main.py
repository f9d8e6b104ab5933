"""csueval: every tool as a subcommand."""

import click

from csueval.cli.tool import LazyGroup
from csueval.version import __version__

_OWN_COMMANDS = (
    "lists eyes preprocess train distances convert fuse rank permute crossval verify table report "
    "run"
)
# Each subcommand, and how it is usually typed.
TOOLS = (
    {name: f"csueval {name}" for name in ("demo", "algorithms")}
    | {name: f"csu-{name}" for name in _OWN_COMMANDS.split()}
    | {name: f"csueval {name}" for name in ("classic", "completion")}
)

command = LazyGroup(
    "csueval",
    {name: f"csueval.cli.{name}:command" for name in TOOLS}
    | {"classic": "csueval.classic:command"},
    help="Find out whether one face recognition algorithm is really better than another.\n\n"
    "Start with 'csueval demo'. The tools are also commands of their own: csu-preprocess, and so "
    "on.",
)
click.version_option(__version__, message="csueval %(version)s")(command)
