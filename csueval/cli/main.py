"""csueval: every tool as a subcommand."""

from importlib import import_module

import click

from csueval import __version__
from csueval.cli.tool import HELP

TOOLS = (
    "demo",
    "algorithms",
    "lists",
    "preprocess",
    "train",
    "distances",
    "convert",
    "rank",
    "permute",
    "crossval",
    "verify",
    "report",
)


class _Tools(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(TOOLS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return import_module(f"csueval.cli.{name}").command if name in TOOLS else None


@click.group("csueval", cls=_Tools, context_settings=HELP)
@click.version_option(__version__, message="csueval %(version)s")
def command() -> None:
    """Find out whether one face recognition algorithm is really better than another.

    Start with 'csueval demo'. The tools are also commands of their own: csu-preprocess, and so on.
    """
