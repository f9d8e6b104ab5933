"""The figures of docs/accuracy.md:  python -m benchmarks.accuracy FOLDER [muct|yale|orl]...

FOLDER holds muct/ (jpg/, lists/), yaleb/ (with lists/) and orl/.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
YALE_RECIPE = ("grid=21x24", "sqrt=true", "centre=true", "measure=cosine")


def tool(*arguments: object) -> str:
    return subprocess.check_output(
        [sys.executable, "-m", "csueval", *map(str, arguments), "-q"], text=True
    )


def matrix(faces: str, protocol: Path, algorithm: str, *parameters: str) -> str:
    name = "-".join([faces, algorithm, *parameters]) + ".h5"
    common = ["--images", faces, "--protocol", protocol]
    tool("train", algorithm, *common, *(f"-p{p}" for p in parameters), "-o", "model.h5")
    tool("distances", "model.h5", *common, "-o", name)
    return name


def table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def muct(folder: Path) -> None:
    lists = folder / "muct/lists"
    for preset in ("csu", "ebgm"):
        tool(
            "preprocess",
            folder / "muct/jpg",
            "--eyes",
            lists / "eyes.txt",
            "--preset",
            preset,
            "-o",
            preset,
        )

    def mean(*algorithm: str) -> str:
        name = matrix(
            "ebgm" if algorithm[0] == "ebgm" else "csu", lists / "protocol.toml", *algorithm
        )
        result = json.loads(tool("permute", "--list", lists / "test.srt", "--format", "json", name))
        return f"{100 * result['permutation'][0]['mean']:.1f}"

    regional = [
        "difference",
        "homogeneous",
        "texton subtract_mean=false",
        "texton",
        "orientation",
        "lbp",
    ]
    weights = ["none", "paper", "learned"]
    rows = [[f"`{a}`", *(mean(*a.split(), f"weights={w}") for w in weights)] for a in regional]
    table(["descriptor", "unweighted", "paper's weights", "learned weights"], rows)
    others = [
        "pca",
        "lda",
        "bayesian",
        "bayesian measure=MAP",
        "bayesian measure=ratio",
        "lbp-wpca",
        "ebgm",
    ]
    others += [
        "ebgm estimator=none",
        "ebgm measure=FGPredictiveStep",
        "ebgm emphasis=0 sqrt=false measure=FGNarrowingLocalSearch",
    ]
    table(["algorithm", "rate"], [[f"`{a}`", mean(*a.split())] for a in others])


def yale(folder: Path) -> None:
    protocol, rows = folder / "yaleb/lists/protocol.toml", []
    for light in ("equalise", "tan-triggs"):
        tool("preprocess", folder / "yaleb", "--preset", "resize", "--light", light, "-o", light)
        for label, parameters in (("`lbp`", ()), ("the recipe", YALE_RECIPE)):
            name = matrix(light, protocol, "lbp", *parameters)
            results = json.loads(tool("rank", "--protocol", protocol, "--format", "json", name))
            rows.append([light, label, *(f"{100 * row['rate']:.1f}" for row in results["results"])])
    table(["light", "features", *(f"subset {n}" for n in range(1, 6))], rows)


def orl(folder: Path) -> None:
    subprocess.run([ROOT / "bin/orl.sh", folder / "orl"], check=True)
    rows = []
    for parameters in (["magnitude=true"], ["magnitude=true", "smoothing=3"]):
        options = ["--images", folder / "orl", "-pgrid=1", *(f"-p{p}" for p in parameters)]
        names = {bins: f"{bins}.h5" for bins in (4, 8, 16, 32, 64)}
        for bins, name in names.items():
            tool("distances", "orientation", *options, f"-pbins={bins}", "-o", name)
        found = json.loads(
            tool("crossval", "--list", folder / "orl", "--format", "json", *names.values())
        )
        rows.append(
            [f"`{' '.join(parameters)}`", *(f"{100 * r['mean']:.1f}" for r in found["results"])]
        )
    table(["Table 1", *(f"{bins} bins" for bins in names)], rows)


if __name__ == "__main__":
    data = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for part in sys.argv[2:] or ("muct", "yale", "orl"):
            {"muct": muct, "yale": yale, "orl": orl}[part](data)
