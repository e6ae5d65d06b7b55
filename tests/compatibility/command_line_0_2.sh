#!/usr/bin/env bash
# The commands, flags and JSON keys that release 0.2 added to the program.
# Usage: command_line_0_2.sh TARN ROOT
set -eu
tarn=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$2"/tests/compatibility/0.2/* "$scratch"
cd "$scratch"

# prints PIECES ARGUMENT...: tarn succeeds, and its JSON, less the quotes, holds each of PIECES.
prints() {
  local output piece
  output=$("$tarn" "${@:2}" --format json | tr -d '"' && exit "${PIPESTATUS[0]}")
  for piece in $1; do
    [[ $output == *"$piece"* ]] || { echo "line ${BASH_LINENO[0]}: no $piece in: $output" && exit 1; }
  done
}
set -f

prints 'key:branch handling: default:main older_keys:' options
prints 'ranges:[[0,0],[3,3]]' query fm.bin --schema 's STRING' --where "s LIKE '%time%'"
prints 'ranges:[[0,0],[3,3]]' query btree-composite.bin --schema 's STRING, k INT' --key s,k \
  --where "s = 'b' AND k > 4"
echo '{"s":"a","k":1}' >rows.jsonl
prints row_count:1 build --rows rows.jsonl --output new --index btree --schema 's STRING, k INT' --key s,k

prints 'kind:table branch:main commit_user:tarn rows_in_table:100 maintenance: notes:
        column:k,id,type:btree,declared:false,health:sound,rows_covered:100,rows_uncovered:0,files:6
        column:s,type:fm,declared:false,health:sound,rows_covered:100' inspect table --verify
prints 'rows_matched:9 manifests_read: manifests_skipped: lookups: lookups_declined:' \
  scan table --where 'k = 3 AND id >= 0' --count --branch main --lookup-budget 1mb --in-flight 4 \
  --gap 1kb --window 1mb --max-manifest-bytes 64mb --s3-timeout 5
prints 'min:1, max:14, rows_read:0 by_answer:86' scan table --min id --max k
prints 'rows:[{id:1},{id:2}] by_limit:84' scan table --order-by id --limit 2 --select id
prints 'rows_matched:80 snapshot_id:3' scan table --snapshot 3 --count
prints 'io:{requests: round_trips: bytes:' scan table --where 'k = 3' --explain --save-splits splits
[[ $("$tarn" scan table --where 'id = 17' --select id --format jsonl) == '{"id":17}' ]]
for flag in --tag --as-of --catalog --warehouse --catalog-timeout --catalog-ca --s3-endpoint; do
  for command in scan search; do [[ $("$tarn" $command --help) == *" $flag "* ]]; done
done

for job in discard publish; do
  prints 'base_snapshot_id:8 added:[{column:tags,type:multivalue' plan table --build tags=multivalue --job $job
  for task in $(find $job -name '*.task'); do
    prints 'column:tags file_name: file_size: result:' build-shard table --task "$task" --memory 16mb
  done
  [ $job = publish ] || prints files_removed:6 discard table --job $job
done
prints 'snapshot_id:9 added:[{column:tags' publish table --job publish
prints 'id:9, column:tags,type:multivalue,declared:false,health:sound,rows_covered:100' inspect table
prints snapshot_id:null maintain table --verify
