"""How much of this machine is ours: the tightest of the host, the cgroups and the job."""

import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

_PROCESS = Path("/proc/self")


def available_cores() -> int:
    host = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    job = _variable("SLURM_CPUS_PER_TASK") or _variable("SLURM_CPUS_ON_NODE")
    return min(filter(None, [host or 1, job, *_cgroup_cores(_PROCESS)]))


def available_memory() -> tuple[float, str]:
    """The bytes, and words for what sets that limit."""
    limits = [(math.inf, "")]
    if sys.platform != "win32":
        import resource

        limits.append(
            (os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), "this machine has")
        )
        for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
            limits.append((resource.getrlimit(kind)[0], "this process's ulimit allows"))
    limits += [(size, "this container or job (its cgroup) has") for size in _cgroup_bytes(_PROCESS)]
    megabytes = _variable("SLURM_MEM_PER_NODE") or (
        _variable("SLURM_MEM_PER_CPU") * _variable("SLURM_CPUS_ON_NODE")
    )
    limits.append((megabytes << 20, "this SLURM job has"))
    # Each of them spells "no limit" as 0, as -1 or as a vast number.
    return min(limit for limit in limits if limit[0] > 0)


def address_space() -> float:
    """The bytes that ``ulimit -v`` allows."""
    if sys.platform != "linux":
        return math.inf
    import resource

    return limit if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) > 0 else math.inf


def _variable(name: str) -> int:
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else 0


@cache
def _cgroup_cores(process: Path) -> list[int]:
    quotas = [
        _numbers(folder / "cpu.max")
        or _numbers(folder / "cpu.cfs_quota_us") + _numbers(folder / "cpu.cfs_period_us")
        for folder in _cgroups(process, "cpu")
    ]
    return [math.ceil(quota[0] / quota[1]) for quota in quotas if len(quota) == 2 and all(quota)]


@cache
def _cgroup_bytes(process: Path) -> list[int]:
    sizes = []
    for folder in _cgroups(process, "memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            sizes += _numbers(folder / name)
        # Version 1 also tells of the groups above, which a container cannot see.
        above = re.findall(r"hierarchical_memory_limit (\d+)", _text(folder / "memory.stat"))
        sizes += map(int, above)
    return sizes


def _cgroups(process: Path, controller: str) -> Iterator[Path]:
    """The folders of the process's groups and of those above them, whose limits also hold."""
    groups = {}
    for controllers, group in re.findall(r"^\d+:(.*?):(.*)$", _text(process / "cgroup"), re.M):
        if not controllers or controller in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = PurePosixPath(group)
    mounts = r"^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$"
    for root, place, version, options in re.findall(mounts, _text(process / "mountinfo"), re.M):
        if version in groups and (version == "cgroup2" or controller in options.split(",")):
            # A container may be shown only its own part of the tree.
            with suppress(ValueError):
                inside = groups[version].relative_to(_unescaped(root))
                if ".." not in inside.parts:
                    yield from (Path(_unescaped(place), up) for up in (inside, *inside.parents))


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), path)


def _numbers(file: Path) -> list[int]:
    """Empty if it has "max" or -1."""
    words = _text(file).split()
    return list(map(int, words)) if all(map(str.isdecimal, words)) else []


def _text(file: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(file.read_bytes())
    return ""
