#!/usr/bin/env bash
# Table 1 of "Face Recognition Based on the Appearance of Local Regions", on any protocol.
set -euo pipefail
if [ $# -lt 3 ] || [ $# -gt 4 ]; then
    echo "usage: $0 IMAGES EYES PROTOCOL [WORK_DIR]" >&2
    echo "EYES is a file of eye coordinates, or 'cropped' for faces that need no aligning." >&2
    exit 2
fi
images=$1 eyes=$2 protocol=$3 work=${4:-local-regions-results}
bin=$(dirname "$(realpath "$0")")
PATH=$bin:$PATH
export LC_NUMERIC=C

matrices=()
row() { # LABEL FACES ALGORITHM [-p KEY=VALUE]...
    local label=$1 faces=(--images "$work/$2" --protocol "$protocol")
    shift 2
    csu-train "$@" "${faces[@]}" -o "$work/models/$label.h5"
    csu-distances "$work/models/$label.h5" "${faces[@]}" -o "$work/$label.h5"
    matrices+=("$work/$label.h5")
}

if [ "$eyes" = cropped ]; then
    csu-preprocess "$images" --preset resize -o "$work/faces"
else
    csu-preprocess "$images" --eyes "$eyes" -o "$work/faces"
fi
row difference faces difference
row homogeneous faces homogeneous
row texton-raw faces texton -p subtract_mean=false
row texton faces texton
row lbp faces lbp
row pca faces pca
if [ "$eyes" != cropped ]; then # EBGM needs the whole head.
    csu-preprocess "$images" --eyes "$eyes" --preset ebgm -o "$work/heads"
    row ebgm heads ebgm -p emphasis=0 -p sqrt=false \
        -p estimator=NarrowingLocalSearch -p measure=FGNarrowingLocalSearch # CSU's "Optimal"
fi
row lbp-weighted faces lbp -p weights=paper

csu-permute --protocol "$protocol" "${matrices[@]}"
csu-permute --protocol "$protocol" "${matrices[@]}" -q --format tsv -o "$work/results.tsv"

# The results are several tables: first the rates, and later P with a row for each a.
awk -F '\t' '
    FNR == 1 { file++ }
    /^#/ { next }
    file == 1 && FNR == 1 { feret = $2 $3 $4 $5 == "fbfcdupIdupII"; part = "rates"; next }
    file == 1 && $0 == "" { part = ""; next }
    file == 1 && part == "rates" { for (i = 2; i <= 8; i++) rate[$1, i] = $i }
    file == 1 && part == "P" { for (i = 2; i <= NF; i++) p[$1, b[i]] = $i }
    file == 1 && $1 == "a" && $2 == "difference" { part = "P"; for (i = 2; i <= NF; i++) b[i] = $i }
    file == 2 && feret && $1 == "algorithm" {
        printf "\nThis run, with the published FERET rates in brackets\n\n%-12s", $1
        for (i = 2; i <= 8; i++) printf " %12s", $i
        print ""
    }
    file == 2 && feret && ($1, 2) in rate {
        printf "%-12s", $1
        for (i = 2; i <= 8; i++) printf "  %.2f (%s)", rate[$1, i], $i
        print ""
    }
    file == 3 && $1 == "a" { print "\nThe probabilities that the paper quotes\n"; next }
    file == 3 && ($1, $2) in p {
        printf "%-32s %.4f%s\n", "P(R(" $1 ") > R(" $2 "))", p[$1, $2], feret ? "  (published: " $3 ")" : ""
    }
' "$work/results.tsv" "$bin/../data/local-regions-rates.tsv" "$bin/../data/local-regions-probabilities.tsv"
