"""Find out whether one face recognition algorithm is really better than another."""

from importlib import import_module
from importlib.util import find_spec

from csueval.version import __version__ as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from csueval.api import *  # noqa: F403


def __getattr__(name: str) -> object:
    # The API is loaded on first use, so that the commands start without numpy.
    if name in ("__all__", "metrics") or not (name.startswith("_") or find_spec(f"csueval.{name}")):
        api = import_module("csueval.api")
        if name in (*api.__all__, "__all__"):
            return getattr(api, name)
    raise AttributeError(f"module 'csueval' has no attribute {name!r}")


def __dir__() -> list[str]:
    return ["__version__", *import_module("csueval.api").__all__]
