#!/usr/bin/env bash
# Networks' embeddings beside lbp-wpca and pca on MUCT: identification, verification and ten-fold
# pairs, in one table. MUCT_FOLDER has jpg/, eyes.csv, and embeddings/ with an .npz for each network.
set -euo pipefail
if [ $# -lt 1 ] || [ $# -gt 2 ]; then
    echo "usage: $0 MUCT_FOLDER [WORK_DIR]" >&2
    exit 2
fi
muct=$1 work=${2:-muct-results}
PATH=$(dirname "$(realpath "$0")"):$PATH

csu-lists -q "$muct/jpg" --id-width 4 --pairs -o "$work/lists"
csu-preprocess -q "$muct/jpg" --eyes "$muct/eyes.csv" -o "$work/faces"
systems=("$muct"/embeddings/*.npz)
for algorithm in lbp-wpca pca; do
    given=(-q --images "$work/faces" --protocol "$work/lists")
    csu-train "$algorithm" "${given[@]}" -o "$work/models/$algorithm.h5"
    csu-distances "$work/models/$algorithm.h5" "${given[@]}" -o "$work/$algorithm.h5"
    systems+=("$work/$algorithm.h5")
done

csu-rank -q "${systems[@]}" --protocol "$work/lists" -o "$work/identification.tsv"
csu-verify -q "${systems[@]}" --protocol "$work/lists" -o "$work/verification.tsv"
csu-verify -q "${systems[@]}" --pairs "$work/lists/pairs.csv" -o "$work/pairs.tsv"
csu-table "$work"/{identification,verification,pairs}.tsv -o "$work/table.tex"
csu-table "$work"/{identification,verification,pairs}.tsv
