#!/usr/bin/env bash
# tutorial.sh PREFIXES [CMAKE OPTION]...
# Builds the tutorial's project in an empty folder, as far as its last step. Its rows must be those
# that Java Paimon reads, and its output what the manual shows.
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
mkdir -p docs/examples/tutorial
for program in plan orders; do
  sed 's|<tarn/scan.hpp>|<tarn/compiled/planner.hpp>|' "tarn/docs/examples/tutorial/$program.cpp" \
    >"docs/examples/tutorial/$program.cpp"
done
eval "$(grep '^    echo ' tarn/docs/tutorial.md)"

cmake -B build -DCMAKE_PREFIX_PATH="$prefixes" -DCMAKE_CXX_FLAGS="-Wall -Wextra -Wpedantic -Wshadow \
  -Wconversion -Wno-missing-field-initializers -Werror" "$@"
cmake --build build
if nm -C --defined-only "$(find build -name orders.cpp.o)" | grep -E "::(Planning|ViewLoader)::"; then
  echo "the program compiled the planner itself" >&2
  exit 1
fi
build/orders tarn/goldens/tutorial/orders/table | tee output
build/orders tarn/goldens/tutorial/orders/table 'day >= 2 AND customer = 42' | tee -a output

diff <(grep '^id=' output | sort) <(sort tarn/goldens/tutorial/orders/answer.txt)
if grep . output | grep -vxFf tarn/docs/tutorial.md; then
  echo "the tutorial does not show the lines above" >&2
  exit 1
fi
