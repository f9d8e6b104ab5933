"""csueval algorithms."""

import click

from csueval.cli.tool import tool


@tool("algorithms")
@click.argument("names", metavar="[ALGORITHM]...", nargs=-1)
def command(names: tuple[str, ...]) -> None:
    """List the algorithms and their parameters."""
    import inspect
    from dataclasses import fields

    from csueval.algorithms.parameters import declaration
    from csueval.algorithms.registry import algorithm_class, algorithm_name, algorithm_names

    text = click.HelpFormatter(width=100)
    for name in map(algorithm_name, names or algorithm_names()):
        algorithm = algorithm_class(name)()
        summary = (inspect.getdoc(algorithm) or "").partition("\n")[0]
        text.write_paragraph()
        trained = " Needs csu-train." if algorithm.needs_training else ""
        text.write_text(f"{name}: {summary}{trained}")
        rows = []
        for field in fields(algorithm):
            if field.name != "state":
                declared = declaration(field)
                choices = ", ".join([*declared.choices, *(["FILE"] if declared.file else [])])
                default = "auto" if field.default is None else field.default
                default = str(default).lower() if isinstance(default, bool) else default
                meaning = f"{declared.meaning}: {choices}" if choices else declared.meaning
                rows.append((f"{field.name}={default}", meaning))
        with text.indentation():
            text.write_dl(rows)
    click.echo(text.getvalue(), nl=False)
