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
# One unit has both of the tutorial's programs, so that the planner is compiled once.
cat >orders.cpp <<'END'
#define main plan_main
#include "tarn/docs/examples/tutorial/plan.cpp"
#undef main
#define main orders_main
#include "tarn/docs/examples/tutorial/orders.cpp"
#undef main
int main(int argc, char** argv) { return argc == 3 ? plan_main(argc, argv) : orders_main(argc, argv); }
END

cmake -B build -DCMAKE_PREFIX_PATH="$prefixes" -DCMAKE_CXX_FLAGS="-Wall -Wextra -Wpedantic -Wshadow \
  -Wconversion -Wno-missing-field-initializers -Werror" "$@"
cmake --build build
build/orders tarn/goldens/tutorial/orders/table | tee output
build/orders tarn/goldens/tutorial/orders/table 'day >= 2 AND customer = 42' | tee -a output

diff <(grep '^id=' output | sort) <(sort tarn/goldens/tutorial/orders/answer.txt)
if grep . output | grep -vxFf tarn/docs/tutorial.md; then
  echo "the tutorial does not show the lines above" >&2
  exit 1
fi
