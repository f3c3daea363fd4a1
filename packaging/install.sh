#!/bin/sh
# Installs or upgrades rethread @VERSION@ on Linux or macOS. It changes no other file.
#
#   RETHREAD_INSTALL_DIR    where to put it; by default ~/.local/bin
#   RETHREAD_DOWNLOAD_URL   a mirror of the release's files
set -eu

checksums='
@CHECKSUMS@
'

fail() {
  echo "rethread: $*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null 2>&1
}

target() {
  case $(uname -m) in
    x86_64 | amd64) cpu=x86_64 ;;
    aarch64 | arm64) cpu=aarch64 ;;
    *) fail "there is no build for $(uname -m). Build it from source." ;;
  esac
  case $(uname -s) in
    Linux) echo "$cpu-unknown-linux-gnu" ;;
    Darwin)
      # A shell under Rosetta reports an Intel processor.
      [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" != 1 ] || cpu=aarch64
      echo "$cpu-apple-darwin"
      ;;
    *) fail "this script is for Linux and macOS. On Windows, use install.ps1." ;;
  esac
}

download() {
  if has curl; then
    curl -fsSL --retry 2 -o "$2" "$1"
  elif has wget; then
    wget -q -O "$2" "$1"
  else
    fail "curl or wget is needed."
  fi
}

sha256() {
  if has sha256sum; then
    sha256sum
  elif has shasum; then
    shasum -a 256
  else
    fail "sha256sum or shasum is needed to check the download."
  fi
}

# Nothing runs until the last line has arrived, so a download that is cut short does nothing.
main() {
  folder=${RETHREAD_INSTALL_DIR:-$HOME/.local/bin}
  name=rethread-v@VERSION@-$(target)
  url=${RETHREAD_DOWNLOAD_URL:-@DOWNLOAD_URL@}/$name.tar.gz
  expected=$(echo "$checksums" | awk -v file="$name.tar.gz" '$2 == file { print $1 }')
  [ -n "$expected" ] || fail "this release has no $name.tar.gz."

  # The draft lies beside its place, so one rename installs it, even while hooks run the old one.
  mkdir -p "$folder"
  draft=$(mktemp -d "$folder/.rethread-XXXXXX")
  trap 'rm -rf "$draft"' EXIT
  trap 'exit 1' HUP INT TERM
  download "$url" "$draft/archive" || fail "could not download $url"
  actual=$(sha256 <"$draft/archive")
  [ "${actual%% *}" = "$expected" ] || fail "$url has the wrong checksum. Nothing was installed."
  tar -xzof "$draft/archive" -C "$draft"
  version=$("$draft/$name/rethread" --version) || fail "it does not run here. Nothing was installed."
  [ ! -d "$folder/rethread" ] || fail "$folder/rethread is a folder. Nothing was installed."
  mv -f "$draft/$name/rethread" "$folder/rethread"

  echo "Installed $version as $folder/rethread"
  found=$(command -v rethread || true)
  if [ -z "$found" ]; then
    echo "Add this line to your shell's profile:  export PATH=\"$folder:\$PATH\""
  elif ! cmp -s "$found" "$folder/rethread"; then
    echo "Another rethread comes first on your PATH: $found"
  fi
  echo "Next, in a project:  rethread init"
}

main
