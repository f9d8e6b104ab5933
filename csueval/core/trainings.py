"""Several trainings of one system. Each is analysed under a name of its own, and then joined."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from csueval.core.errors import UsageError

Item = TypeVar("Item")
_MARK = "\u2063"  # invisible in messages, and in nobody's label


def name_trainings(systems: Mapping[str, Sequence[Item]]) -> dict[str, Item]:
    """An only training keeps the system's label."""
    return {
        f"{label}{_MARK} (run {number})" if len(each) > 1 else label: item
        for label, each in systems.items()
        for number, item in enumerate(each, 1)
    }


def system_of(name: str) -> str:
    return name.partition(_MARK)[0]


def by_system(names: Iterable[str]) -> dict[str, list[str]]:
    """The names of each system's trainings."""
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(system_of(name), []).append(name)
    return found


def require_distinct_labels(names: Iterable[str], others: Iterable[str]) -> None:
    """Systems that are given in two ways are not trainings of one."""
    if twice := by_system(names).keys() & by_system(others):
        raise UsageError(f"two algorithms would be labelled '{min(twice)}'. Label one yourself.")
