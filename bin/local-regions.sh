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
csu-permute --protocol "$protocol" "${matrices[@]}" -q -o "$work/results.tsv"

figure() { # ALGORITHM AGAINST SET MEASURE
    grep "^$(printf '%s\t' "$@")" "$work/results.tsv" | cut -f 7
}
published() { grep -v '^#' "$bin/../data/local-regions-$1.tsv" | tail -n +2; }
sets=(fb fc dupI dupII) bounds=(lower mean upper) feret=yes
for set in "${sets[@]}"; do figure lbp "" "$set" rate >/dev/null || feret=; done

if [ "$feret" ]; then
    printf '\nThis run, with the published FERET rates in brackets\n\n%-12s' algorithm
    printf ' %12s' "${sets[@]}" "${bounds[@]}"
    published rates | while read -r algorithm theirs; do
        figure "$algorithm" "" fb rate >/dev/null || continue
        printf '\n%-12s' "$algorithm"
        set -- $theirs
        for ours in $(
            for set in "${sets[@]}"; do figure "$algorithm" "" "$set" rate; done
            for bound in "${bounds[@]}"; do figure "$algorithm" "" permutation "$bound"; done
        ); do
            printf '  %.2f (%s)' "$ours" "$1"
            shift
        done
    done
    echo
fi
printf '\nThe probabilities that the paper quotes\n\n'
published probabilities | while read -r a b theirs; do
    ours=$(figure "$a" "$b" permutation p_greater)
    printf '%-32s %.4f%s\n' "P(R($a) > R($b))" "$ours" "${feret:+  (published: $theirs)}"
done
