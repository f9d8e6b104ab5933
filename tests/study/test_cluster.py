"""Against a real scheduler, with worker processes on loopback."""

import os
import re
import signal
import threading
import time
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import Client, LocalCluster

import csueval
from tests import graphs, madeup


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as found,
    ):
        yield found


def test_a_study_gives_the_same_numbers(run, client, study, here):
    for name in ("photos", "lists", "eyes.csv"):
        (here / name).symlink_to(study / name)
    data = '[data]\nimages = "photos"\neyes = "eyes.csv"\nprotocol = "lists"\n'
    (here / "study.toml").write_text(data + "[algorithms.lbp]\n[algorithms.bayesian]\n")
    run("run", "study.toml", "-o", "there", "--scheduler", client.scheduler.address)
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 6
    run("run", "study.toml", "-o", "local")
    for name in ("lbp", "bayesian"):
        np.testing.assert_array_equal(
            *(
                csueval.load(f"{place}/matrices/{name}.h5").to_array()
                for place in ("there", "local")
            )
        )


def test_a_worker_killed_midway_changes_nothing(run, client, here):
    madeup.write_study(here, subjects=250)
    client.wait_for_workers(2)
    victim, process = next(iter(client.run(os.getpid).items()))
    killed = []

    def executed():
        return client.run(lambda dask_worker: dask_worker.state.executed_count, workers=[victim])[
            victim
        ]

    def kill_once_it_holds_features(start):
        deadline = time.monotonic() + 60
        while executed() < start + 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        killed.append(not (here / "there.h5").exists())
        os.kill(process, signal.SIGKILL)

    killer = threading.Thread(target=kill_once_it_holds_features, args=[executed()])
    killer.start()
    run(
        "distances",
        "difference",
        "--images",
        "photos",
        "-o",
        "there.h5",
        "--scheduler",
        client.scheduler.address,
    )
    killer.join()
    run("distances", "difference", "--images", "photos", "-o", "local.h5")
    assert killed == [True]
    np.testing.assert_array_equal(
        csueval.load("there.h5").to_array(), csueval.load("local.h5").to_array()
    )


def test_bad_input_on_a_worker_gets_the_same_message(run, client, here):
    madeup.write_study(here, subjects=2)
    (here / "photos/s01/2.png").write_bytes(b"\x89PNG")
    arguments = ["--images", "photos", "-o", "m.h5", "--scheduler", client.scheduler.address]
    assert "s01/2.png is not a readable image" in run.refused("distances", "lbp", *arguments)


def test_the_manuals_slurm_example_with_a_local_cluster_standing_in(
    client, study, here, shell_environment, monkeypatch
):
    from dask_jobqueue import SLURMCluster

    (code,) = re.findall(
        r"```python slurm\n(.*?)```",
        (Path(__file__).parents[2] / "docs/studies.md").read_text(),
        re.S,
    )
    (here / "study.toml").write_text(
        f'[data]\nimages = "{study}/photos"\neyes = "{study}/eyes.csv"\nprotocol = '
        f'"{study}/lists"\n[algorithms.lbp]'
    )

    def stand_in(**options):
        assert (
            "--cpus-per-task=16"
            in SLURMCluster.job_cls("tcp://127.0.0.1:1", **options).job_script()
        )
        return nullcontext(
            SimpleNamespace(scale=lambda jobs: None, scheduler_address=client.scheduler.address)
        )

    monkeypatch.setattr("dask_jobqueue.SLURMCluster", stand_in)
    monkeypatch.setenv("PATH", shell_environment["PATH"])
    exec(code, {})
    assert (here / "results/report.html").exists()


def test_eyes_and_a_network_give_the_same_numbers(run, client, portraits, yunet, here):
    graphs.Small().save("n.onnx")
    given = portraits, "--eye-model", yunet, "-pmodel=n.onnx", "-pconvention=arcface"
    client.wait_for_workers(1)
    run("run", *given, "-o", "there", "--scheduler", client.scheduler.address)
    run("run", *given, "-o", "local")
    assert Path("there/eyes.csv").read_text() == Path("local/eyes.csv").read_text()
    there, local = (csueval.load(f"{p}/matrices/network.h5") for p in ("there", "local"))
    np.testing.assert_array_equal(there.to_array(), local.to_array())


@pytest.mark.parametrize("tool", [["verify"], ["rank"], ["rank", "--map"]])
def test_all_pairs_give_the_same_numbers(run, client, here, tool):
    rng, who = np.random.default_rng(0), np.arange(3000) // 4
    features = rng.normal(size=(750, 32))[who] + rng.normal(size=(3000, 32))
    np.savez("a", features=features, names=[f"i{i}" for i in range(3000)], subjects=who)

    def executed():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    client.wait_for_workers(2)
    before, there = executed(), run.json(*tool, "a.npz", "--scheduler", client.scheduler.address)
    assert executed() > before + 5 and there == run.json(*tool, "a.npz")
