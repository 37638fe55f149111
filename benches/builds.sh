#!/usr/bin/env bash
# Builds zlib and Lua with their own build files, plainly and through `eqopt cc`, and runs their own tests.
#
#   benches/builds.sh ZLIB_SOURCES LUA_SOURCES
#
# Both are checkouts of the projects' repositories, and stay as they are. EQOPT names the eqopt to measure.
# It needs clang-22, make, binutils, valgrind and GNU time.
set -euo pipefail
usage='usage: builds.sh ZLIB_SOURCES LUA_SOURCES'
declare -A sources=([zlib]=$(realpath "${1:?$usage}") [lua]=$(realpath "${2:?$usage}"))
eqopt=$(realpath "${EQOPT:-$(dirname "$0")/../target/release/eqopt}")
script=$(realpath "$(dirname "$0")/programs/workloads/script.lua")
scratch=$(mktemp -d)
exec 3>&2
trap '(($? == 0)) || tail -n 30 "$scratch/log" >&3; rm -rf "$scratch"' EXIT

timed() { /usr/bin/time -f '%U %S' -o "$scratch/time" "$@"; }
counted() { valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file="$scratch/counts.%p" "$@"; }

# Each builds and tests one program in the current directory, and leaves what its workload printed in `output`.
build_zlib() {
  CC=$1 ./configure --static
  timed make
  make test
  cat ./*.c > text
  counted ./minigzip < text > output
  counted ./minigzip -d < output | cmp - text
}

build_lua() {
  # The makefile's own flags have -march=native, which may bring instructions that valgrind lacks.
  timed make CC="$1" CFLAGS='-O2 -std=c99 -DLUA_USE_LINUX'
  (cd testes && ../lua -e '_U = true' all.lua) | grep 'final OK'
  counted ./lua "$script" > output
}

printf '%-6s%-8s%12s%16s%12s\n' '' '' 'code bytes' 'executed' 'CPU seconds'
for program in zlib lua; do
  for kind in plain eqopt; do
    compiler=clang-22
    [[ $kind == plain ]] || compiler="$eqopt cc $compiler"
    cp -r "${sources[$program]}" "$scratch/$program-$kind"
    cd "$scratch/$program-$kind"
    rm -f "$scratch"/counts.*
    "build_$program" "$compiler" > "$scratch/log" 2>&1
    if grep 'eqopt: warning' "$scratch/log"; then exit 1; fi
    cmp output "$scratch/$program-plain/output"
    printf '%-6s%-8s%12s%16s%12s\n' "$program" "$kind" \
      "$(size -A lib*.a | awk '/^\.text/ { sum += $2 } END { print sum }')" \
      "$(awk '/^summary:/ { sum += $2 } END { printf "%.0f", sum }' "$scratch"/counts.*)" \
      "$(awk '{ printf "%.1f", $1 + $2 }' "$scratch/time")"
  done
done
