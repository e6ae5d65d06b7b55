#!/usr/bin/env bash
# Every command, flag, exit status and JSON key of release 0.1's program.
# Usage: command_line_0_1.sh TARN ROOT files|tables
set -u
tarn=$1
old=$2/tests/compatibility/0.1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$2" || exit 1 # the paths inside the golden splits start here
failures=0

fault() {
  echo "line ${BASH_LINENO[1]}: $*"
  failures=$((failures + 1))
}

# gives MEMBERS ARGUMENT...: tarn prints one JSON object that has, at some depth, each of MEMBERS.
# A member is KEY, or KEY=VALUE with the value's quotes left out.
gives() {
  local output member members
  output=$("$tarn" "${@:2}" --format json) || fault "exit $?"
  [[ $output == '{'*'}' && $output != *$'\n'* ]] || fault "not one object: $output"
  read -rd '' -a members <<<"$1"
  for member in "${members[@]}"; do
    if [[ $member == *=* ]]; then
      [[ ${output//\"/} == *[{,]"${member/=/:}"[,}]* ]]
    else
      [[ $output == *\""$member"\":* ]]
    fi || fault "no $member in: $output"
  done
}

# says TEXT ARGUMENT...: tarn succeeds, and its output holds TEXT.
says() {
  local output
  output=$("$tarn" "${@:2}") && [[ $output == *"$1"* ]] || fault "no '$1' in: $output"
}

# exits STATUS TEXT ARGUMENT...: tarn prints nothing but one line of error, which holds TEXT.
exits() {
  local error status
  error=$("$tarn" "${@:3}" 2>&1 >"$scratch/out")
  status=$?
  [[ $status == "$1" && $error == "tarn: "*"$2"* && $error != *$'\n'* && ! -s $scratch/out ]] ||
    fault "exit $status: $error"
}

files() {
  says 'tarn ' --version
  for command in query build inspect scan maintain search; do says "$command" --help; done
  for command in query build inspect; do says --schema "$command" --help; done
  exits 2 ''
  exits 2 '' unknown
  exits 2 --format inspect "$old/split.bin" --format xml
  exits 1 absent inspect absent

  local rows=$scratch/rows.jsonl index=$scratch/index
  printf '{"k":3,"a":[1],"f":-0.0,"v":[1,2]}\n{}\n{"k":1,"a":[1,2],"f":1,"v":[0,1]}\n' >"$rows"
  local build=(build --rows "$rows" --output "$index" --index)
  for kind in btree bitmap-global; do
    gives 'size row_count=3 meta_hex' "${build[@]}" $kind --schema 'k INT'
    gives 'match=exact count=2 ranges=[[1,2]]' query "$index" --schema 'k INT' \
      --where 'k < 2 OR k IS NULL'
    gives "kind=$kind version size blocks=1 keys=2 row_count=3 null_count=1 row_ids=[0,2]
           first_key=1 last_key=3 checksums=verified" inspect "$index" --schema 'k INT'
  done
  says $'match: exact\ncount: 1' query "$index" --schema 'k INT' --where 'k = 3' --count \
    --format text --option global-index.enabled=true
  exits 2 "'x'" query "$index" --schema 'k INT' --where 'x = 3'
  exits 2 --schema query "$index" --where 'k = 3'
  exits 2 --index "${build[@]}" unknown --schema 'k INT'
  gives 'size row_count meta_hex' "${build[@]}" multivalue --schema 'a ARRAY<INT>'
  gives 'ranges=[[2,2]]' query "$index" --schema 'a ARRAY<INT>' --where 'ARRAY_CONTAINS(a, 2)'
  gives row_count=3 "${build[@]}" btree --schema 'f DOUBLE'
  for order in paimon=0 zeros-equal=1 ieee=1; do
    gives "count=${order#*=}" query "$index" --schema 'f DOUBLE' --where 'f = 0' \
      --floats "${order%=*}"
  done
  gives 'size row_count=3' "${build[@]}" file-index --schema 'k INT' \
    --option file-index.bitmap.columns=k
  gives 'kind=file-index version indexes column=k type=bitmap start length row_count=3
         null_count=1' inspect "$index" --schema 'k INT' --option unused=1
  gives match=unknown query "$index" --schema 'k INT, j INT' --where 'j = 1'
  gives 'size row_count=3 meta_hex=7b7d' "${build[@]}" ivf-flat --schema 'v ARRAY<FLOAT>' \
    --option ivf-flat.dimension=2

  gives 'first_key_hex last_key_hex bloom_filter_size=39' inspect "$old/btree-v2.bin"
  gives 'kind=ivf-flat dimension=2 metric=l2 nlist=3 vector_count=30' inspect "$old/ivf-flat.bin"
  gives 'kind=full-text document_count=3 tantivy_version config files name start length' \
    inspect goldens/search/full-text.index
  gives 'kind=deletion-file vectors offset=1 length=46 bits=64 cardinality=3 ranges' \
    inspect "$old/deletions-64.bin"
  gives 'kind=split class=DataSplit version=9 framed=false snapshot_id=42 partition partition_row
         arity=2 hex bucket=3 bucket_path total_buckets=8 is_streaming=false raw_convertible=true
         data_files file_name file_size=8589934592 row_count=1000 min_key max_key key_stats min max
         null_counts value_stats min_sequence_number=11 max_sequence_number=12 schema_id=13 level=5
         extra_files creation_time_millis=1700000000123 delete_row_count=14 embedded_index_hex
         file_source=COMPACT value_stats_cols external_path first_row_id=1099511627777 write_cols
         write_cols_sequences deletion_files path offset=4294967296 length=24 cardinality=2' \
    inspect goldens/splits/2.1.1/full.bin
  gives 'class=IndexedSplit row_ranges scores fallback_frames' \
    inspect goldens/splits/2.1.1/fallback-nested.bin
  gives 'class=FallbackDataSplit is_fallback=true' inspect goldens/splits/2.1.1/fallback.bin
  gives 'kind=table-metadata schema id=0 fields name=tags type=BIGINT partition_keys=[day]
         primary_keys=[] options' inspect "$old/table/schema/schema-0"
  gives 'kind=table-metadata snapshot id=7 nextRowId=100' inspect "$old/table/snapshot/snapshot-7"
  gives 'kind=avro codec=zstandard records' \
    inspect "$old/table/manifest/manifest-list-bcc1e007-84e0-4b90-b22b-c41475d10e86-1"
  gives 'kind=vortex type dtype nullable fields name=events element id=vortex.date metadata
         unit=days storage ptype=i32 zone=Europe/Oslo size=3 keys_sorted=false key value' \
    inspect goldens/vortex/nested.vortex
  gives 'precision=10 scale=2' inspect goldens/vortex/scalars.vortex
  gives 'id=vortex.uuid hex' inspect goldens/vortex/others.vortex
}

tables() {
  for command in scan maintain search; do says --option "$command" --help; done
  local table=$scratch/table vectors=$scratch/vectors
  cp -R "$old/table" "$table"
  cp -R tests/compatibility/command_line_0_1_vectors "$vectors"

  gives 'rows=[{id:17,day:1,k:3,s:s3,tags:[4,0]}] rows_matched=1' scan "$table" --where 'id = 17'
  gives 'rows=[{s:s3,_ROW_ID:17}]' scan "file:$table" --where 'id = 17' --select s --select _ROW_ID
  gives 'rows_matched=9 rows_read=9 snapshot_id=7 files_in_table=4 files_selected=4
         rows_in_table=100 rows_skipped by_partition=0 by_statistics=0 by_global_indexes=90
         by_file_indexes=0 by_deletions=1 global_indexes column=k rows_covered=100
         rows_unindexed=0 files_current=6 files_outdated=0' scan "$table" --where 'k = 3' --count
  gives 'rows_matched=9 by_global_indexes=0' scan "$table" --where 'k = 3' --floats ieee \
    --option global-index.enabled=false
  says $'id  s\n17  s3\n\nrows_matched: 1\n' scan "$table" --where 'id = 17' --select id,s
  gives 'rows_matched=991 rows_read=991 rows_in_splits=1210 rows_skipped by_partition=0
         by_statistics=0 by_row_ids=0 by_file_indexes=0 by_deletions=219' \
    scan goldens/scan/shop.db/orders --count \
    --split goldens/scan/orders-0.split --split goldens/scan/orders-1.split
  exits 2 --select scan "$table" --count --select id
  exits 2 "'x'" scan "$table" --select x
  exits 1 'not a Paimon table' scan "$scratch"

  gives 'snapshot_id=null added=[] retired column=k type=btree first_row_id=0 last_row_id=39
         file_name file_size=260 rows_without_ids=0' maintain "$table" --drop k=btree --dry-run
  gives 'snapshot_id=8 added=[] column=k rows_read=0' maintain "$table" --drop k=btree
  gives 'snapshot_id=9 retired=[] column=k file_name rows_read=100' maintain "$table" \
    --build k=btree --threads 2 --memory 16mb
  gives 'snapshot_id=null added=[] retired=[]' maintain "$table"
  exits 2 COLUMN=TYPE maintain "$table" --build k

  gives 'snapshot_id=2 column=v type=ivf-flat rows_read=4' maintain "$vectors" --after-snapshot 1 \
    --option global-index.ivf-flat.index-columns=v
  gives 'hits=[{row_id:2,score:0.5}] rows_indexed=3 rows_unindexed=0 skipped=[]' search "$vectors" \
    --column v --vector 3,0 --top 1 --where 'id < 3' --nprobe 1 --l-search 8 --option unused=1
  exits 2 --vector search "$vectors" --column v --vector 1,x
  # Full text needs Apache's library, so these stop once their flags are read.
  exits 2 "no column 'x'" search "$vectors" --column x --text lake
  exits 2 "no column 'x'" search "$vectors" --column x --text-json '{}'
}

"$3" || fault "no part $3"
exit $((failures != 0))
