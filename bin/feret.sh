#!/usr/bin/env bash
# From FERET's images to its table of recognition rates.
set -euo pipefail
if [ $# -lt 2 ] || [ $# -gt 3 ]; then
    echo "usage: $0 FERET_IMAGES CSU_IMAGELISTS [WORK_DIR]" >&2
    exit 2
fi
images=$1 lists=$2 work=${3:-feret-results}
PATH=$(dirname "$(realpath "$0")"):$PATH
faces=(--images "$work/faces" --protocol "$lists")

csu-preprocess "$images" --eyes "$lists/coords.3368" -o "$work/faces"

csu-train pca "${faces[@]}" -o "$work/pca-model.h5"
csu-distances "$work/pca-model.h5" "${faces[@]}" -o "$work/pca.h5"
csu-distances lbp "${faces[@]}" -o "$work/lbp.h5"
csu-distances lbp -p weights=paper "${faces[@]}" -o "$work/lbp-weighted.h5"

csu-permute --protocol "$lists" "$work/pca.h5" "$work/lbp.h5" "$work/lbp-weighted.h5"
