#!/usr/bin/env bash
# Rewrites hook-functions.txt with the functions that the benchmark's hooks run. Needs valgrind.
# A list that is out of date costs a little speed and nothing else.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

export CARGO_PROFILE_RELEASE_STRIP=false
binary=$(realpath -m "${CARGO_TARGET_DIR:-target}/release/rethread")
cat >"$scratch/traced" <<END
#!/bin/sh
# Tracing is slow, so only some of the hooks get it.
[ "\$1" = hook ] && [ \$((\$\$ % 17)) = 0 ] || exec '$binary' "\$@"
exec '$(command -v valgrind)' -q --tool=callgrind --demangle=no --compress-strings=no \\
  --callgrind-out-file='$scratch/calls.%p' '$binary' "\$@"
END
chmod +x "$scratch/traced"
BENCH_BINARY="$scratch/traced" cargo bench -- hooks >/dev/null

# Hashes differ from build to build, so each becomes a wildcard.
without_hashes() {
  sed -E "s/(\.llvm\.[0-9]+)?('[0-9]+)?$//; s/17h[0-9a-f]{16}E$/17h/; /^_R/s/Cs\w{10,11}_|B[0-9A-Za-z]{0,2}_/*/g"
}
export LC_ALL=C
sed -n 's/^fn=//p' "$scratch"/calls.* | without_hashes | sort -u >"$scratch/run"
nm "$binary" | cut -d' ' -f3 | without_hashes | sort | uniq -c | awk '{ print $2, $1 }' |
  join - "$scratch/run" >"$scratch/counted"
# A generic function's name brings all its copies along, so those come second.
{
  awk '$2 <= 3 { print $1 }' "$scratch/counted"
  echo
  awk '$2 > 3 { print $1 }' "$scratch/counted"
} >build/hook-functions.txt
