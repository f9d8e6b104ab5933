import subprocess
import sys

PROBE = """
import numpy
from csueval.kernels.pixels import standardise
result = standardise(numpy.array([1.0, 3.0]))
print(result, len(standardise.stats.cache_hits))
"""


def test_a_second_process_loads_kernels_from_the_cache(tmp_path, shell_environment):
    environment = {**shell_environment, "NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.check_output([sys.executable, "-c", PROBE], env=environment, text=True)
        for _ in range(2)
    )
    assert first.startswith("[-1.  1.] 0") and second == "[-1.  1.] 1\n"


def test_a_file_of_the_cache_that_was_cut_short_is_compiled_again(tmp_path, shell_environment):
    environment = {**shell_environment, "NUMBA_CACHE_DIR": str(tmp_path)}
    call = [sys.executable, "-c", PROBE]
    subprocess.check_output(call, env=environment)
    for ending, kept in (("nbi", 0), ("nbc", 100)):
        (file,) = tmp_path.rglob(f"*.{ending}")
        file.write_bytes(file.read_bytes()[:kept])
        assert subprocess.check_output(call, env=environment, text=True) == "[-1.  1.] 0\n"
