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
cp tarn/docs/examples/tutorial/CMakeLists.txt .
cp tarn/tests/project/tutorial_programs.cpp orders.cpp

cmake -B build -DCMAKE_PREFIX_PATH="$prefixes" -DCMAKE_CXX_FLAGS="-I$root -Wall -Wextra -Wpedantic -Wshadow \
  -Wconversion -Wno-missing-field-initializers -Werror" "$@"
cmake --build build
build/orders tarn/goldens/tutorial/orders/table | tee output
build/orders tarn/goldens/tutorial/orders/table 'day >= 2 AND customer = 42' | tee -a output

diff <(grep '^id=' output | sort) <(sort tarn/goldens/tutorial/orders/answer.txt)
if grep . output | grep -vxFf tarn/docs/tutorial.md; then
  echo "the tutorial does not show the lines above" >&2
  exit 1
fi
