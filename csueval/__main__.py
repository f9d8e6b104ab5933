from csueval.cli.main import command

command(prog_name="csueval")
