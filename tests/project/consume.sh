#!/usr/bin/env bash
# consume.sh package|fetch BUILD PREFIXES [CMAKE OPTION]...
# Builds and runs a host outside the checkout, which takes tarn from its package or from a git URL.
# With TARN_FULL_SWEEP set, it also compiles a program that plans a table, which takes minutes.
set -euo pipefail
way=$1 build=$2 prefixes=$3
shift 3
root=$(realpath "$(dirname "$0")/../..")
host=$(mktemp -d)
trap 'rm -rf "$host"' EXIT
cd "$root"
cp tests/project/host/CMakeLists.txt docs/examples/{first_query,tutorial/plan}.cpp \
  docs/examples/c/{worker.c,local_files.h} "$host"

commit=
if [ "$way" = fetch ]; then
  commit=$(git rev-parse HEAD) || exit 77
else
  cpack --config "$build/CPackConfig.cmake" -B "$host/packed"
  mkdir "$host/moved"
  tar -xf "$host"/packed/*.tar.gz -C "$host/moved" --strip-components 1
  prefixes="$host/moved;$prefixes"
  "$host/moved/bin/tarn" inspect goldens/btree/orders/index.bin | grep btree
  if [ -e "$build/tarn-parquet" ]; then
    "$host/moved/bin/tarn" scan tests/compatibility/0.1/table --where 'k = 3' | grep -x 'rows_matched: 9'
  fi
  if grep -r "$root" "$host"/moved/lib*/{cmake,pkgconfig}; then exit 1; fi
fi

cmake -S "$host" -B "$host/build" -DWAY="$way" -DTARN_SOURCE="$root" -DTARN_COMMIT="$commit" \
  -DCMAKE_PREFIX_PATH="$prefixes" -DPLANS_IN_CXX="${TARN_FULL_SWEEP:-}" --no-warn-unused-cli "$@"
cmake --build "$host/build"
"$host/build/host" goldens/btree/orders/index.bin | grep -x '18 rows'
if [ -n "${TARN_FULL_SWEEP:-}" ]; then
  "$host/build/plan" goldens/tutorial/orders/table 'day >= 2 AND customer = 42' | grep 'Read 6 of 12000 rows'
fi

[ "$way" = package ] || exit 0
for worker in "$host"/build/worker_*; do
  "$worker" goldens/scan/shop.db/orders goldens/scan/orders-0.split \
    <<<"status = 'returned' AND amount > 490" | grep 'exact.283 $'
done
