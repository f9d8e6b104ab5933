"""Every message that names a flag or a command is provoked, and its advice is followed."""

import ast
import contextlib
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import csueval
from csueval.core import limits
from tests.advice import world

SOURCE = Path(csueval.__file__).parent
_TEXT = Path(__file__).with_name("messages.txt").read_text()
BLOCKS = [block.splitlines() for block in _TEXT.strip().split("\n\n")[1:]]
# Messages that need more than a small file, by their first words, and what would provoke them.
BEYOND_A_TEST = {
    "version 5 cannot hold": "a matrix of 2 GiB",
    "needs Dask": "an installation without it",
    "pip could not fetch": "a machine without a package index",
}


@pytest.fixture(scope="module")
def original(tmp_path_factory, run):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("advice")):
        world.write_world(run)
    return folder


def carry_out(run, commands, monkeypatch, refused=False):
    """Returns what the last one prints."""
    *earlier, last = commands.split("; ")
    for command in earlier:
        if command.startswith("limit "):
            monkeypatch.setattr(limits, command.split()[1], int(command.split()[2]))
        elif command.startswith("memory "):
            size = int(command.split()[1])
            monkeypatch.setattr(limits, "available_memory", lambda size=size: (size, "it has"))
        elif command.startswith("rm "):
            for file in command.split()[1:]:
                Path(file).unlink()
        else:
            run(*shlex.split(command))
    if last.startswith("csueval.") and refused:
        with pytest.raises(csueval.InputError) as raised:
            eval(last)
        return str(raised.value)
    if last.startswith("csueval."):
        return eval(last).to_text("json")
    if not refused:
        return run(*shlex.split(last), "--format", "json").stdout
    result = run.attempt(*shlex.split(last))
    assert result.exit_code in (1, 2), result.output
    return " ".join(result.stderr.split())


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block[0][:70])
def test_the_advice_gives_the_right_number(run, original, here, monkeypatch, block):
    shutil.copytree(original, here, dirs_exist_ok=True)
    mistake, quotes, *cures = block
    message = carry_out(run, mistake, monkeypatch, refused=True)
    assert all(quote in message for quote in quotes.removeprefix("> ").split(" … ")), message
    assert cures
    for cure in cures:
        commands, right = cure.split(" = ")
        for result in json.loads(carry_out(run, commands, monkeypatch))["results"]:
            found = result["eer"] if "eer" in result else result["hits"][0]
            assert found == pytest.approx(world.RIGHT[right]), cure


def messages_with_advice():
    """The file and the lines of each."""
    names_one = r"Option\b|csu-[a-z]|'csueval |[ \"]--?[a-z]{2}|spelled\("
    names_one += (
        r"|_setting\(|{(REVERSED|_STATE_THEM|AS_A_LIST|carry|choices|pooled|_as_template_column)"
    )
    for file in SOURCE.rglob("*.py"):
        text = file.read_text()
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "").endswith(
                ("InputError", "UsageError")
            ):
                words = "".join(text.splitlines()[node.lineno - 1 : node.end_lineno])
                if re.search(names_one, words) and not any(b in words for b in BEYOND_A_TEST):
                    yield file, range(node.lineno, node.end_lineno + 1)


def test_no_such_message_is_left_out(run, original, here, monkeypatch):
    provoked = set()

    def record(self, *arguments):
        caller = sys._getframe(1)
        provoked.add((Path(caller.f_code.co_filename), caller.f_lineno))
        Exception.__init__(self, *arguments)

    shutil.copytree(original, here, dirs_exist_ok=True)
    monkeypatch.setattr(csueval.InputError, "__init__", record)
    for mistake, *_ in BLOCKS:
        with monkeypatch.context() as patch:
            carry_out(run, mistake, patch, refused=True)
    messages = list(messages_with_advice())
    left_out = [
        f"{f}:{lines[0]}" for f, lines in messages if not any((f, n) in provoked for n in lines)
    ]
    assert len(messages) > 100 and not left_out
