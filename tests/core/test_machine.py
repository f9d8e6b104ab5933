"""Limits come from made-up cgroup folders and job variables, never from the real ones."""

import os
import resource
import subprocess
import sys

import pytest

import csueval
from csueval.core import machine, workers
from csueval.core.limits import require_memory
from tests import madeup

MB = 1 << 20
V2 = "30 25 0:26 {root} {at}/unified rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = (
    "31 25 0:27 {root} {at}/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "32 25 0:28 {root} {at}/memory rw - cgroup cgroup rw,memory\n"
)
IN_V1 = "4:memory:/job/step\n3:cpuset:/other\n2:cpu,cpuacct:/job/step\n0::/\n"
# The mounts, their root, the process's groups, their files, and the cores and megabytes.
CGROUPS = {
    "v2, nested": (
        V2,
        "/",
        "0::/job/step/task\n",
        {
            "unified/job/cpu.max": "250000 100000",
            "unified/job/memory.max": 300 * MB,
            "unified/job/step/memory.max": 500 * MB,
            "unified/job/step/task/cpu.max": "max 100000",
            "unified/job/step/task/memory.max": "max",
            "unified/other/memory.max": MB,
        },
        (3, 300),
    ),
    "v2, a container": (
        V2,
        "/",
        "0::/\n",
        {"unified/cpu.max": "20000 100000", "unified/memory.high": 200 * MB},
        (1, 200),
    ),
    "v1 beside v2, nested": (
        V1 + V2,
        "/",
        IN_V1,
        {
            "cpu,cpuacct/job/cpu.cfs_quota_us": 200000,
            "cpu,cpuacct/job/cpu.cfs_period_us": 50000,
            "cpu,cpuacct/job/step/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/job/step/cpu.cfs_period_us": 100000,
            "memory/job/memory.limit_in_bytes": 100 * MB,
            "memory/job/step/memory.limit_in_bytes": 9223372036854771712,
        },
        (4, 100),
    ),
    "v1, a container that sees only its own group": (
        V1,
        "/job/step",
        IN_V1,
        {
            "cpu,cpuacct/cpu.cfs_quota_us": 500000,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
            "memory/memory.stat": f"cache 1\nhierarchical_memory_limit {50 * MB}",
        },
        (5, 50),
    ),
    "looser than the host": (
        V2,
        "/",
        "0::/\n",
        {"unified/cpu.max": "9900000 100000", "unified/memory.max": 9000 * MB},
        (16, 1024),
    ),
}


@pytest.fixture
def host(tmp_path, monkeypatch):
    """16 cores and 1024 MB, and no cgroup so far."""
    monkeypatch.setattr(machine, "_PROCESS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(os, "sysconf", {"SC_PAGE_SIZE": MB, "SC_PHYS_PAGES": 1024}.get)
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    return tmp_path


def found():
    return workers.Workers().width, machine.available_memory()[0] / MB


@pytest.mark.parametrize("name", CGROUPS)
def test_cgroups(host, name):
    mounts, root, groups, files, expected = CGROUPS[name]
    (host / "mountinfo").write_text(mounts.format(root=root, at=f"{host}/c\\040g"))
    (host / "cgroup").write_text(groups)
    for file, text in files.items():
        (host / "c g" / file).parent.mkdir(parents=True, exist_ok=True)
        (host / "c g" / file).write_text(f"{text}\n")
    assert found() == expected


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"CPUS_PER_TASK": "2", "CPUS_ON_NODE": "8", "MEM_PER_NODE": "100"}, (2, 100)),
        ({"CPUS_ON_NODE": "4", "MEM_PER_CPU": "50"}, (4, 200)),
        ({"CPUS_PER_TASK": "", "CPUS_ON_NODE": "64", "MEM_PER_NODE": "0"}, (16, 1024)),
    ],
)
def test_slurm(host, monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert found() == expected


@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_a_refusal_says_whose_limit_it_is(host, monkeypatch, kind):
    monkeypatch.setattr(resource, "getrlimit", lambda asked: (9e6 if asked == kind else -1, -1))
    require_memory(8e6, "this", "")
    with pytest.raises(csueval.InputError, match=r"ulimit allows 9\.0 MB"):
        require_memory(10e6, "this", "")


@pytest.fixture
def directory(here):
    names, subjects, distances = madeup.scores(6, 2)
    csueval.save(csueval.from_distances(distances, names, subjects=subjects), "d/")


def printed(script, *arguments):
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "2", "POLARS_MAX_THREADS": "7"}
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.check_output(command, env=environment, text=True).splitlines()[-1]


def test_an_executable_binds_polars_and_every_blas(directory):
    script = """
from csueval.cli.main import command
command(standalone_mode=False)
import polars, scipy.linalg, threadpoolctl
blas = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
print(polars.thread_pool_size(), blas)
"""
    assert printed(script, "verify", "d", "-j3") == "3 {1}"


def test_the_library_binds_a_blas_that_would_load_later_and_frees_it_again():
    script = """
from csueval.core.workers import single_threaded_blas
from threadpoolctl import threadpool_info
def threads():
    return [pool["num_threads"] for pool in threadpool_info()]
import numpy
before = threads()
with single_threaded_blas():
    import scipy.linalg
    inside = threads()
print(set(inside), set(threads()) == set(before))
"""
    assert printed(script) == "{1} True"


@pytest.mark.parametrize("name", ["permute", "verify"])
def test_jobs_bind_the_reading_of_a_matrix(directory, run, monkeypatch, name):
    sizes, pool, environment = set(), workers._pool, dict(os.environ)
    monkeypatch.setattr(workers, "available_cores", lambda: 16)
    monkeypatch.setattr(workers, "_pool", lambda size, most: sizes.add(size) or pool(size, most))
    run(name, "d", "-j1")
    getattr(csueval, name)(["d"], jobs=1)
    assert sizes == {1} and os.environ == environment


@pytest.mark.parametrize("kilobytes", [400_000, 800_000])
def test_a_limit_on_address_space_is_kept_or_named(kilobytes, here, shell_environment):
    lines = (f"{i % 2},{3 * (i % 2) + i % 7}\n" for i in range(2000))
    (here / "s.csv").write_text("label,score\n" + "".join(lines))
    command = f"ulimit -v {kilobytes}; csu-verify -j 2 --scores s.csv --similarity"
    found = subprocess.run(["bash", "-c", command], env=shell_environment, capture_output=True)
    refused = kilobytes == 400_000
    assert (found.returncode, b"ulimit -v allows" in found.stderr) == (refused, refused)
