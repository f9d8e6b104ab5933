"""What every executable does alike: messages, errors, exit status and progress."""

import atexit
import ctypes
import gc
import logging
import math
import os
import shlex
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from csueval.core.errors import InputError, UsageError
from csueval.core.limits import size_text
from csueval.core.machine import address_space, available_memory
from csueval.core.options import as_flag
from csueval.version import __version__

if TYPE_CHECKING:
    from csueval.core.workers import Workers

log = logging.getLogger("csueval")
_OWN_PROCESS = object()
_LIBRARIES, _EACH_THREAD, _M_ARENA_MAX = 700e6, 40e6, -8
HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


class _ToStandardError(logging.Handler):
    """Several steps of a study may read one folder, but what is passed over there is said once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            click.echo(message, err=True)
        if message.startswith("Passing over"):
            self._said.add(message)


def _stop_now(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a stop that lands in a finaliser, of which h5py runs many."""
    if not isinstance(lost.exc_value, KeyboardInterrupt | SystemExit):
        return sys.__unraisablehook__(lost)
    from csueval.formats.scratch import remove_scratch

    remove_scratch()
    os._exit(128 + (signal.SIGTERM if isinstance(lost.exc_value, SystemExit) else signal.SIGINT))


class _Executable(click.Command):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Only an executable starts here, so only here may the whole process be set up."""
        # We spread work over threads ourselves; BLAS need not start its own.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        # Looking for garbage among the libraries' objects, as they load and again at exit, would
        # take a tenth of a short run.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
        # Being told to stop then tidies up as Ctrl-C does.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        sys.unraisablehook = _stop_now
        # Our own limit on pixels lies above the one that Pillow warns at.
        warnings.filterwarnings("ignore", "Image size .* could be decompression bomb")
        # It remarks on odd tags, which do the pixels no harm.
        logging.getLogger("tifffile").setLevel(logging.CRITICAL)
        return super().__call__(*arguments, obj=_OWN_PROCESS, **keywords)


class Tool(_Executable):
    """A command that ends with one message and status 1 for bad data, or 2 for bad usage."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        given = Counter(self.make_parser(context).parse_args(list(arguments))[2])
        for option, times in given.items():
            single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if single and times > 1 and not context.resilient_parsing:
                self.repeated(option.opts[-1], context)
        return super().parse_args(context, arguments)

    def repeated(self, option: str, context: click.Context) -> None:
        """click would silently keep the last value."""
        raise click.UsageError(f"{option} takes one value. Give it once.", context)

    def invoke(self, context: click.Context) -> Any:
        from csueval.core.workers import ALL_CORES, at_most

        jobs = context.params.get("jobs")
        # polars sizes its pool as it loads, which is later.
        if context.obj is _OWN_PROCESS and (jobs or "POLARS_MAX_THREADS" not in os.environ):
            os.environ["POLARS_MAX_THREADS"] = str(jobs or ALL_CORES.width)
        try:
            with _messages_shown(context.params.pop("quiet", False)), at_most(jobs):
                if context.obj is _OWN_PROCESS:
                    _fit_address_space(jobs or ALL_CORES.width)
                return super().invoke(context)
        except UsageError as error:
            raise click.UsageError(error.spelled(as_flag), context) from None
        except InputError as error:
            raise click.ClickException(error.spelled(as_flag)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            cure = " Check the path." if error.filename else ""
            where = error.filename or "input or output failed"
            raise click.ClickException(f"{where}: {error.strerror or error}.{cure}") from None
        except MemoryError:
            memory, whose = available_memory()
            cure = "Allow more, or use fewer images or pairs."
            raise click.ClickException(
                f"out of memory: {whose} {size_text(memory)}. {cure}"
            ) from None
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            sys.exit(130)


def _fit_address_space(threads: int) -> None:
    """Libraries reserve far more of it than they use, and some abort if they cannot."""
    if (allowed := address_space()) == math.inf:
        return
    if allowed < (needed := _LIBRARIES + _EACH_THREAD * threads):
        raise InputError(
            f"ulimit -v allows {size_text(allowed)} of address space, and the libraries reserve "
            f"{size_text(needed)}, though they use far less. Raise that limit."
        )
    with suppress(AttributeError):  # Only glibc has it, and reserves 64 MB for each thread.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


@contextmanager
def _messages_shown(quiet: bool) -> Iterator[None]:
    handler, level = _ToStandardError(), log.level
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


class LazyGroup(_Executable, click.Group):
    """Subcommands, as ``module:name``, that are imported only when they are wanted."""

    def __init__(self, name: str, places: dict[str, str], help: str) -> None:
        super().__init__(name, help=help, context_settings=HELP)
        self.places = places

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.places)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in self.places:
            return None
        module, _, attribute = self.places[name].partition(":")
        return getattr(import_module(module), attribute)


def tool(name: str) -> Callable[[Callable[..., None]], click.Command]:
    """Declare an executable, with the options that all have."""

    def declare(function: Callable[..., None]) -> click.Command:
        command = click.command(name, cls=Tool, context_settings=HELP)(function)
        click.option("-q", "--quiet", is_flag=True, help="No messages or progress bars.")(command)
        return click.version_option(__version__, message="csueval %(version)s")(command)

    return declare


def exit_if_unmet(requirements: int) -> None:
    """After the results are written, so that a pipeline can stop and still show them."""
    if requirements:
        log.info("Requirements that are not met, or are undecided: %d.", requirements)
        click.get_current_context().exit(3)


def command_line() -> str:
    """This command as it was typed, for the record."""
    program = Path(sys.argv[0]).name
    text = shlex.join(["csueval" if program == "__main__.py" else program, *sys.argv[1:]])
    return text.encode(errors="replace").decode()


def workers(jobs: int | None, scheduler: str | None = None) -> "Workers":
    from csueval.core.workers import Workers

    shown = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
    progress = _progress_bar if shown else None
    if scheduler:
        from csueval.tools.cluster import connect

        context = click.get_current_context()
        return context.with_resource(connect(scheduler, jobs, progress))
    return Workers(jobs, progress)


def _progress_bar(results: Iterable[Any], total: int, label: str) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=False) as progress:
        yield from progress.track(results, total, description=label)
