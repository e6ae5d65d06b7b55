#!/usr/bin/env bash
# tutorial.sh PREFIXES [CMAKE OPTION]...
# Builds the tutorial's project in an empty folder. Its rows must be those that Java Paimon reads,
# and its output what the manual shows.
set -euo pipefail
prefixes=$1
shift
root=$(realpath "$(dirname "$0")/../..")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
ln -s "$root" tarn
cp tarn/docs/examples/tutorial/{CMakeLists.txt,orders.cpp} .

cmake -B build -DCMAKE_PREFIX_PATH="$prefixes" -DCMAKE_CXX_FLAGS="-Wall -Wextra -Wpedantic -Wshadow \
  -Wconversion -Wno-missing-field-initializers -Werror" "$@"
cmake --build build
build/orders tarn/goldens/tutorial/orders/table | tee output

diff <(grep '^id=' output | sort) <(sort tarn/goldens/tutorial/orders/answer.txt)
for page in README.md docs/tutorial.md; do
  if grep . output | grep -vxFf "tarn/$page"; then
    echo "$page does not show the lines above" >&2
    exit 1
  fi
done
