#!/usr/bin/env bash
# Tables 1-4 of the orientation-histogram paper, beside the published values.
set -euo pipefail
if [ $# -lt 1 ] || [ $# -gt 2 ]; then
    echo "usage: $0 ORL_FOLDER [WORK_DIR]" >&2
    exit 2
fi
orl=$1 work=${2:-orl-results}
bin=$(dirname "$(realpath "$0")")
PATH=$bin:$PATH
published=$bin/../data/orientation-histograms.tsv
export LC_NUMERIC=C

matrices=()
while read -r table grid overlap bins _; do
    echo "Table $table: ${grid}x$grid regions, $bins bins" >&2
    running=()
    for smoothing in 0 3; do
        matrices+=("$work/$table-$grid-$bins-$smoothing.h5")
        csu-distances orientation -q --images "$orl" -o "$work/$table-$grid-$bins-$smoothing.h5" \
            -p grid="$grid" -p overlap="$overlap" -p bins="$bins" -p smoothing=$smoothing &
        running+=($!)
    done
    for job in "${running[@]}"; do wait "$job"; done
done < <(grep '^[0-9]' "$published")

csu-crossval --list "$orl" --folds 10 --runs 20 --baseline 1-1-32-0 -o "$work/rates.tsv" "${matrices[@]}"

awk -F '\t' '
    BEGIN { line = "%5s %7s %7s %4s  %-13s  %-13s  %s\n"
            printf line, "table", "regions", "overlap", "bins", "published", "literal", "blurred" }
    NR == FNR { if ($4 == "mean") mean[$1] = $7; if ($4 == "std") std[$1] = $7; next }
    /^[0-9]/ {
        if (table && $1 != table) print ""
        table = $1; part = table == 1 ? "Table 1" : "Tables 2-4"; rows[part]++
        for (s = 0; s <= 3; s += 3) {
            key = $1 "-" $2 "-" $4 "-" s
            cell[s] = sprintf("%.3f (%.3f)", mean[key], std[key])
            gap = mean[key] > $5 ? mean[key] - $5 : $5 - mean[key]
            total[part, s] += gap
            if (gap > worst[part, s]) worst[part, s] = gap
        }
        printf line, $1, $2 "x" $2, $3, $4, $5 " (" $6 ")", cell[0], cell[3]
    }
    END {
        print "\nMean and largest gap to the published rates:"
        for (p = 1; p <= 2; p++) {
            part = p == 1 ? "Table 1" : "Tables 2-4"
            printf "%-10s  literal %.4f %.4f  blurred %.4f %.4f\n", part,
                total[part, 0] / rows[part], worst[part, 0], total[part, 3] / rows[part], worst[part, 3]
        }
        print "\nLiteral follows the paper. Blurred adds a Gaussian of sigma 3: a guess at a step that"
        print "the paper omits, chosen on these same tables."
    }
' "$work/rates.tsv" "$published"

# The paper calls Table 2's rates "significantly higher" than Table 1's, whose best has 32 bins.
for smoothing in 0 3; do
    echo -e "\nTable 2 against the best of Table 1, with a blur of $smoothing:"
    systems=("whole=$work/1-1-32-$smoothing.h5")
    for grid in 2 3; do
        for bins in 8 16 32; do
            systems+=("${grid}x$grid-$bins=$work/2-$grid-$bins-$smoothing.h5")
        done
    done
    csu-crossval -q --list "$orl" --baseline whole "${systems[@]}"
done
