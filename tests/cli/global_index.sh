#!/usr/bin/env bash
# Runs the tarn program on global indexes as a user would. Usage: global_index.sh TARN GOLDENS
set -u
tarn=$1
orders=$2/btree/orders
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1
failures=0

fault() {
  echo "line ${BASH_LINENO[1]}: $*"
  failures=$((failures + 1))
}

# says TEXT ARGUMENT...: tarn succeeds, and its output holds TEXT.
says() {
  local output
  output=$("$tarn" "${@:2}" 2>&1) && [[ $output == *"$1"* ]] || fault "no '$1' in: $output"
}

# refuses STATUS TEXT ARGUMENT...: tarn exits with STATUS and one line of error that holds TEXT.
refuses() {
  local output status
  output=$("$tarn" "${@:3}" 2>&1 >/dev/null)
  status=$?
  [[ $status == "$1" && $output == *"$2"* && $output != *$'\n'* ]] || fault "exit $status: $output"
}

same() { cmp -s "$1" "$2" || fault "$1 differs from $2"; }

price=(--schema 'price DECIMAL(10, 2)')
says '"row_count":1000' inspect "$orders/index.bin" --format json
says 'first_key: ' inspect "$orders/index.bin" "${price[@]}"

build=(build --index btree --schema 'k INT' --rows rows.jsonl --output k.index)
query=(query k.index --schema 'k INT')
printf '{"k":3}\n{"k":null}\n{"k":1}\n{}\n{"k":2,"other":[1]}\n' >rows.jsonl
says 'meta_hex: 04000000010000000400000003000000010100' "${build[@]}"
says '{"match":"exact","count":3,"ranges":[[1,3]]}' "${query[@]}" --where 'k < 1.5 OR k IS NULL' --format json
says '{"match":"exact","count":2}' "${query[@]}" --where 'k <> 2' --count --format json
says $'match: exact\ncount: 1\nranges: [[4,4]]' "${query[@]}" --where 'k = 2'
cp k.index clean.index

# The same rows as Windows and other programs save them.
printf '\xef\xbb\xbf{"k":3.0}\r\n\r\n {"k":null}\r\n{"k":"1"}\r\n{}\r\n{"k":2e0}' >rows.jsonl
says 'row_count: 5' "${build[@]}"
same k.index clean.index

printf '\xef\xbb\xbf\r\n{"partitionKeys": [], "primaryKeys": [],\r\n"fields": [], "id": 7}' >schema-7
says 'id: 7' inspect schema-7
printf '\xff\xfe{\0}\0' >schema-7
refuses 1 'the schema is not valid JSON: line 1 is UTF-16' inspect schema-7
rm schema-7

# A failed build names the line, and leaves the earlier file as it was.
bad_row() {
  printf '{"k":1}\n%s\n' "$1" >rows.jsonl
  refuses 1 "rows.jsonl: line 2: $2" "${build[@]}"
}
bad_row '{"k":1.5}' "column 'k': '1.5' is not a value of INT"
bad_row '{"k":2147483648}' "column 'k': '2147483648' is not"
bad_row '{"k":"a\nb"}' "column 'k': 'a\\x0ab' is not"
bad_row '{"k":1,}' 'not JSON'
bad_row '{"k":1,"k":2}' "'k' appears twice"
bad_row '{"k":NaN}' "column 'k': 'NaN' is not a value of INT"
bad_row '{NaN:1}' 'not JSON'
bad_row '{"k":1e999}' "'1e999' is too large"
bad_row '[1]' 'a row must be a JSON object'
printf '{"K":1}\n' >rows.jsonl
refuses 1 "no row has the column 'k'" "${build[@]}"
printf '\xff\xfe{\0}\0' >rows.jsonl
refuses 1 'UTF-16' "${build[@]}"
same k.index clean.index
[[ $(ls -A) == $'clean.index\nk.index\nrows.jsonl' ]] || fault "stray files: $(ls -A)"

# holds TYPE JSON WHERE: a value is accepted, and then matches.
holds() {
  printf '{"a\\"NaN": "Infinity\\\\", "k": %s}\n' "$2" >rows.jsonl
  says 'row_count: 1' build --index btree --schema "k $1" --rows rows.jsonl --output k.index
  says 'count: 1' query k.index --schema "k $1" --where "$3"
}
holds DOUBLE NaN 'k IS NAN'
holds REAL -Infinity "k = '-Infinity'"
holds FLOAT '"Infinity"' 'k > 3e38'
holds FLOAT 3.4028235e38 "k < 'Infinity'"
holds FLOAT 1e-60 'k = 0'
holds TEXT '"NaN"' "k = 'NaN'"
holds 'CHAR(2)' '"abc"' "k = 'abc'"
holds 'TIMESTAMP(0)' '"2024-01-31 12:00:00.5"' "k > TIMESTAMP '2024-01-31 12:00:00'"
holds TIMESTAMPTZ '"2024-01-31T13:00:00+01:00"' "k = '2024-01-31 12:00:00'"
# cannot_hold TYPE JSON TEXT
cannot_hold() {
  printf '{"k": %s}\n' "$2" >rows.jsonl
  refuses 1 "line 1: column 'k': $3" build --index btree --schema "k $1" --rows rows.jsonl --output k.index
}
cannot_hold FLOAT -3.5e38 "'-3.5e38' is too large for FLOAT"
cannot_hold DOUBLE '"1e999"' "'1e999' is too large for DOUBLE"
cannot_hold STRING NaN "'NaN' is not a value of STRING"

seq 5000 -1 1 | sed 's/.*/{"k":&}/' >rows.jsonl
TMPDIR=$scratch says 'row_count: 5000' "${build[@]}" --option sort-spill-buffer-size=20kb
says 'ranges: [[4990,4999]]' "${query[@]}" --where 'k <= 10'

refuses 2 'btree-index.block-size' "${build[@]}" --option btree-index.block-size=big
refuses 2 'KEY=VALUE' "${build[@]}" --option zstd
refuses 2 'would replace --rows' build --index btree --schema 'k INT' --rows rows.jsonl --output ./rows.jsonl
refuses 2 "no column 'x'" "${query[@]}" --where 'x = 1'
refuses 2 '--where is required' "${query[@]}"
refuses 2 'one column' query k.index --schema 'k INT, j INT' --where 'k = 1'
refuses 1 'k.index: a key of 4 bytes' query k.index --schema 'k BIGINT' --where 'k = 1'
refuses 1 "cannot open 'missing'" inspect missing
head -c 100 clean.index | head -c -3 >cut.index
refuses 1 'cut.index: ' query cut.index --schema 'k INT' --where 'k = 1'
printf 'X' | dd of=k.index bs=1 seek=40 conv=notrunc 2>/dev/null
refuses 1 'checksum' inspect k.index

# Composite keys, whose order is that of --key and not that of the schema.
pair=(--schema 'k INT, note STRING, s STRING' --key 's, k')
printf '{"k":2,"s":"b","note":""}\n{"k":1,"s":"b"}\n{"s":"a"}\n{"k":2}\n' >rows.jsonl
says 'row_count: 4' build --index btree "${pair[@]}" --rows rows.jsonl --output pair.index
says '"first_key":[null,2],"last_key":["b",2]' inspect pair.index "${pair[@]}" --format json
says '"exact","count":2,"ranges":[[0,0],[3,3]]' query pair.index "${pair[@]}" --where 'k = 2' --format json
says 'match: superset' query pair.index "${pair[@]}" --where "s = 'b' AND note = ''"
says 'match: unknown' query pair.index "${pair[@]}" --where "s = 'b' OR note = ''"
refuses 1 'its keys are not' query pair.index --schema 'k INT, s STRING' --key k,s --where 'k = 2'
refuses 2 "no column 'x'" query pair.index --schema 'k INT, s STRING' --key s,x --where 'k = 2'
refuses 2 "'k' twice" query pair.index --schema 'k INT, s STRING' --key k,k --where 'k = 2'
refuses 2 'needs --schema' inspect pair.index --key s,k
refuses 2 'only a btree' build --index bitmap-global "${pair[@]}" --rows rows.jsonl --output pair.index
refuses 2 'does not apply' build --index file-index "${pair[@]}" --rows rows.jsonl --output pair.index

says 'partitions: 4' inspect "$2/fm/partition-rows/index.bin"
says 'match: exact' query "$2/fm/lz4/index.bin" --schema 'k STRING' --where "k LIKE '%ab%'"
text=(build --index fm --schema 'k STRING' --rows rows.jsonl --output fm.index)
printf '{"k":"né à Paris"}\n{}\n{"k":"Paris"}\n' >rows.jsonl
if [[ $("$tarn" "${text[@]}" 2>&1) != *libdivsufsort* ]]; then
  says 'ranges: [[2,2]]' query fm.index --schema 'k STRING' --where "k LIKE 'Par%'"
  says 'match: superset' query fm.index --schema 'k STRING' --where "k LIKE '%é%à%'"
  refuses 1 'CHAR, VARCHAR or STRING' query fm.index --schema 'k INT' --where 'k = 1'
  refuses 2 'CHAR, VARCHAR or STRING' build --index fm --schema 'k INT' --rows rows.jsonl --output fm.index
  refuses 2 'fm-index.sa-sample-rate' "${text[@]}" --option fm-index.sa-sample-rate=3
  refuses 1 'line 1: a value of 12 bytes' "${text[@]}" --option fm-index.partition-size=8b
  : >rows.jsonl
  refuses 1 'at least one row' "${text[@]}"
  says 'null_count: 1' inspect fm.index
fi

exit $((failures != 0))
