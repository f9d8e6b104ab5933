"""csueval completion."""

import click

from csueval.cli import options
from csueval.cli.tool import tool


@tool("completion")
@click.argument("shell", type=options.one_of("bash", "zsh", "fish"))
def command(shell: str) -> None:
    """Print a script that completes the commands in a shell."""
    from importlib.metadata import distribution

    from click.shell_completion import get_completion_class

    kind = get_completion_class(shell)
    assert kind
    for program in distribution("csueval").entry_points.select(group="console_scripts"):
        variable = f"_{program.name.replace('-', '_').upper()}_COMPLETE"
        click.echo(kind(program.load(), {}, program.name, variable).source())
