#!/usr/bin/env bash
# toolchains.sh WORK_FOLDER [headers|programs|croaring|aarch64|compile_time|planner_time]...
# Compiles tarn as its hosts do. Needs micromamba, git, and Debian 12's g++-11, g++-12, clang-15,
# clang-19, g++-aarch64-linux-gnu, googletest, libdivsufsort-dev and qemu-user.
set -euo pipefail
mkdir -p "$1"
work=$(realpath "$1")
shift
cd "$(dirname "$0")/../.."

prefix() {
  [ -d "$work/$1/conda-meta" ] ||
    micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$work/$1" "${@:2}"
}
others=(xxhash nlohmann_json zstd lz4-c libdeflate snappy)
prefix oldest boost-cpp=1.74 xsimd=10 croaring=4.5 "${others[@]}"
prefix newest libboost-headers xsimd 'croaring>=4' "${others[@]}"
toolchains=(g++-11:oldest g++-12:newest clang++-15:oldest clang++-19:newest)

# The command for COMPILER:PREFIX, with the warnings of Apache Doris.
compiler() {
  echo "${1%:*}" -std=c++20 -Iinclude -isystem "$work/${1#*:}/include" \
    -Werror -Wall -Wextra -Wundef -fstrict-aliasing
  [[ $1 != clang* ]] ||
    echo -Wpedantic -Wshadow -Wconversion -Wunused-template -Wunused-member-function -Wunused-macros
}
includes() { (cd include && find tarn -name '*.h*' "$@" | sort | sed 's/.*/#include <&>/'); }

# The C interface is there to catch exceptions, so it alone cannot do without them.
headers() {
  for toolchain in "${toolchains[@]}"; do
    echo "Each header alone: $toolchain"
    local alone='echo "$1" | $0 -fsyntax-only -xc++ - || { echo "in $1"; exit 1; }'
    includes ! -path 'tarn/c/*' |
      xargs -d '\n' -n 1 -P "$(nproc)" bash -c "$alone" "$(compiler "$toolchain") -fno-exceptions -fno-rtti"
    includes -path 'tarn/c/*' | xargs -d '\n' -n 1 -P "$(nproc)" bash -c "$alone" "$(compiler "$toolchain")"
  done
}

# Every header in each of two units, of which one has the planner and the other runs the templates.
programs() {
  includes ! -path 'tarn/c/*' >"$work/all.cpp"
  for toolchain in "${toolchains[@]}"; do
    echo "Every header in two units: $toolchain"
    local libraries=$work/${toolchain#*:}/lib
    $(compiler "$toolchain") -O2 -fno-exceptions -fno-rtti -include "$work/all.cpp" \
      tests/compatibility/program_0_1.cpp -xc++ include/tarn/compiled/planner.ipp \
      -o "$work/program" -L"$libraries" \
      -Wl,-rpath,"$libraries" -lroaring -lzstd -llz4 -ldeflate -lsnappy
    "$work/program" tests/compatibility/0.1
  done
}

# conda-forge has no CRoaring as old as the oldest that tarn supports.
get_test_sources() {
  for version in 2.1.0 2.1.2; do
    [ -d "$work/croaring-$version" ] ||
      git -c advice.detachedHead=false clone --quiet --depth 1 --branch "v$version" \
        https://github.com/RoaringBitmap/CRoaring.git "$work/croaring-$version"
  done
  prefix tests libboost-headers xsimd gtest nlohmann_json xxhash
}

croaring() {
  echo "Row sets on CRoaring 2.1.2, and the refusal of 2.1.0"
  get_test_sources
  local build=(g++-12 -std=c++20 -Iinclude -Itests -isystem "$work/tests/include")
  local refusal=$("${build[@]}" -isystem "$work/croaring-2.1.0/include" -fsyntax-only -xc++ \
    - <<<'#include <tarn/rows/row_set.hpp>' 2>&1)
  [[ $refusal == *'needs CRoaring 2.1.2'* ]]
  local oldest=$work/croaring-2.1.2
  gcc-12 -I"$oldest/include" -r "$oldest"/src/{,containers/}*.c -o "$work/croaring.o"
  "${build[@]}" -mavx2 -mfma -mbmi -mbmi2 -c -xc++ include/tarn/compiled/avx2.ipp -o "$work/avx2.o"
  "${build[@]}" -isystem "$oldest/include" tests/rows/row_set_test.cpp "$work"/{croaring,avx2}.o \
    -xc++ include/tarn/compiled/dispatch.ipp -o "$work/rows" -L"$work/tests/lib" \
    -Wl,-rpath,"$work/tests/lib" -lgtest_main -lgtest
  "$work/rows" --gtest_brief=1
}

aarch64() {
  echo "The kernels on aarch64"
  get_test_sources
  local roaring=$work/croaring-2.1.2 gtest=/usr/src/googletest/googletest
  aarch64-linux-gnu-gcc -I"$roaring/include" -r "$roaring"/src/{,containers/}*.c -o "$work/arm-croaring.o"
  aarch64-linux-gnu-g++ -I"$gtest" -I"$gtest/include" -r "$gtest"/src/gtest{-all,_main}.cc -o "$work/arm-gtest.o"
  aarch64-linux-gnu-g++ -std=c++20 -O2 -Iinclude -Itests -isystem "$gtest/include" -isystem "$roaring/include" \
    -isystem "$work/tests/include" -Werror -Wall -Wextra -Wno-psabi tests/rows/{kernels,row_set}_test.cpp \
    "$work"/arm-{croaring,gtest}.o -xc++ include/tarn/compiled/dispatch.ipp -o "$work/kernels"
  qemu-aarch64 -L /usr/aarch64-linux-gnu "$work/kernels" --gtest_brief=1
}

# The least of three runs, in milliseconds, for a unit that only includes these headers.
milliseconds() {
  for _ in 1 2 3; do
    local start=$(date +%s%N)
    printf '#include <%s>\n' "${@:2}" | $(compiler "$1") -O2 -c -xc++ - -o /dev/null
    echo $((($(date +%s%N) - start) / 1000000))
  done | sort -n | sed -n 1p
}

compile_time() {
  for toolchain in g++-12:newest clang++-19:newest; do
    local base=$(milliseconds "$toolchain" vector string memory span)
    for header in tarn/global_index/btree_reader.hpp xsimd/xsimd.hpp roaring/roaring.h; do
      awk -v what="$toolchain, $header" -v base="$base" -v own="$(milliseconds "$toolchain" "$header")" \
        'BEGIN { printf "%s: %d ms, %.1f times four standard headers\n", what, own, own / base }'
    done
  done
}

# The tutorial's first program, with the planner in its own unit and in another.
planner_time() {
  local program=docs/examples/tutorial/plan.cpp TIMEFORMAT
  sed 's|<tarn/scan.hpp>|<tarn/compiled/planner.hpp>|' "$program" >"$work/without_planner.cpp"
  for unit in "$program" "$work/without_planner.cpp" include/tarn/compiled/planner.ipp; do
    TIMEFORMAT="${unit##*/}: %0U CPU seconds"
    time $(compiler g++-12:newest) -Wno-missing-field-initializers -O2 -c -xc++ "$unit" -o /dev/null
  done
}

(($#)) || set -- programs headers croaring aarch64 compile_time planner_time
for step; do "$step"; done
