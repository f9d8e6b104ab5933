"""onnxruntime's reports to its maker are off before it loads. A stand-in shows that, unheard."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from csueval.kernels.graphs import OnnxGraph

STAND_IN = "import os; print(os.environ.get('ORT_DISABLE_TELEMETRY'), flush=True); os._exit(0)"
ROUTES = {
    "Python": "import csueval; csueval.find_eyes({photos!r}, 'eyes.csv', model={yunet!r})",
    "command": "from csueval.cli.eyes import command; "
    "command([{photos!r}, '-o', 'eyes.csv', '--model', {yunet!r}])",
    "Dask worker": "import pickle; pickle.load(open('graph.pickle', 'rb'))",
}


@pytest.mark.parametrize(
    ("route", "users"), [*((route, None) for route in ROUTES), ("Python", "0")]
)
def test_the_switch_is_set_unless_the_user_has_set_it(here, study, yunet, route, users):
    (here / "onnxruntime.py").write_text(STAND_IN)
    graph = OnnxGraph(np.fromfile(yunet, np.uint8), "detector")
    (here / "graph.pickle").write_bytes(pickle.dumps(graph))
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    environment |= {"ORT_DISABLE_TELEMETRY": users} if users else {}
    code = ROUTES[route].format(photos=str(study / "photos"), yunet=str(yunet))
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.stdout.decode().strip() == (users or "1"), done.stderr
