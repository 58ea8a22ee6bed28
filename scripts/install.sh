#!/bin/sh
# Installs Recall for this user, or upgrades it. It needs no root and no compiler.
#
#   RECALL_PREFIX        where to, by default ~/.local
#   RECALL_DOWNLOAD_URL  the folder that holds the archives, for a mirror
#
# Each version gets a folder of its own in PREFIX/lib/recall, and PREFIX/bin gets links to it. The links change only
# once the new version is whole and runs, so a failure leaves the old one working.
set -eu

# scripts/describe-release fills in these two.
version=
published_at=

programs="recall-hook recall-sweep recall"

fail() {
  printf 'Error: %s\nHint: %s\n' "$1" "$2" >&2
  exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

platform() {
  processor=$(uname -m)
  # A shell under Rosetta takes an Apple chip for Intel's.
  if [ "$(uname -s)" = Darwin ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then
    processor=arm64
  fi
  case $(uname -s)-$processor in
    Darwin-arm64) echo aarch64-apple-darwin ;;
    Darwin-x86_64) echo x86_64-apple-darwin ;;
    Linux-aarch64 | Linux-arm64) echo aarch64-unknown-linux-gnu ;;
    Linux-x86_64) echo x86_64-unknown-linux-gnu ;;
    *) fail "this script has no archive for $(uname -s) on $processor" "On Windows, unpack the ZIP. Elsewhere, build from source." ;;
  esac
}

# download NAME
download() {
  if has curl; then
    curl --fail --silent --show-error --location --proto-redir =https --output "$draft/$1" "$address/$1"
  elif has wget; then
    wget --quiet --output-document "$draft/$1" "$address/$1"
  else
    fail "neither curl nor wget is installed" "Install one of them."
  fi || fail "$address/$1 could not be downloaded" "Check the connection, and run this again. Nothing was changed."
}

hash_of() {
  if has sha256sum; then sha256sum <"$1"; else shasum -a 256 <"$1"; fi | cut -d ' ' -f 1
}

# Recall's three programs always come together.
refuse_if_name_is_taken() {
  if [ -d "$bin/recall" ] || { [ -e "$bin/recall" ] && [ ! -e "$bin/recall-hook" ]; }; then
    fail "$bin/recall is another program" "Move it, or set RECALL_PREFIX to another folder."
  fi
}

# Leaves the checked programs in $draft/$name.
fetch() {
  archive=$name.tar.gz
  echo "Downloading $address/$archive"
  download "$archive.sha256"
  download "$archive"

  hash=$(hash_of "$draft/$archive")
  if [ -z "$hash" ] || [ "$hash" != "$(cut -d ' ' -f 1 "$draft/$archive.sha256")" ]; then
    fail "$archive does not have its published SHA-256 hash" "Run this again. Nothing was changed."
  fi
  tar -xzf "$draft/$archive" -C "$draft" --no-same-owner ||
    fail "$archive could not be unpacked" "See that the disk has room. Nothing was changed."
  for program in $programs; do
    [ -x "$draft/$name/$program" ] || fail "$archive has no $program" "Please report this. Nothing was changed."
  done
  "$draft/$name/recall" --version >/dev/null ||
    fail "the program does not run on this system" "Build from source. Nothing was changed."
}

# Renaming a link replaces the old one in one step.
link_programs() {
  for program in $programs; do
    ln -sf "$folder/$program" "$bin/.$program.new"
    mv -f "$bin/.$program.new" "$bin/$program"
  done
}

# remove_version PROGRAM. It leaves alone a link that this script did not make.
remove_version() {
  case $1 in "$lib"/version-*/recall) rm -rf "${1%/recall}" ;; esac
}

say_what_is_next() {
  echo "Installed Recall $version in $bin."
  found=$(command -v recall || true)
  if [ -z "$found" ]; then
    echo "That folder is not on your PATH. Add it in your shell's profile, or type $bin/recall."
  elif [ "$found" != "$bin/recall" ]; then
    echo "Your PATH finds $found first. Remove that one, or type $bin/recall."
  fi
  echo "Next, run \`recall install\` to capture every prompt, and \`recall\` to open the app."
}

main() {
  [ -n "$version" ] || fail "this is the template of the install script" "Run scripts/release, and use the install.sh that it writes."
  address=${RECALL_DOWNLOAD_URL:-$published_at}
  target=$(platform)
  name=recall-$version-$target

  prefix=${RECALL_PREFIX:-$HOME/.local}
  case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
  bin=${prefix%/}/bin
  lib=${prefix%/}/lib/recall
  refuse_if_name_is_taken
  if ! mkdir -p "$bin" "$lib" || [ ! -w "$bin" ] || [ ! -w "$lib" ]; then
    fail "$prefix cannot be written" "Set RECALL_PREFIX to a folder of your own."
  fi

  # On the same disk, so that moving it into place is one step.
  draft=$(mktemp -d "$lib/draft-XXXXXX")
  trap 'rm -rf "$draft"; rmdir "$lib" 2>/dev/null || true' EXIT
  trap 'exit 130' HUP INT TERM
  fetch

  folder=$lib/version-$version-${draft##*-}
  mv "$draft/$name" "$folder"
  previous=$(readlink "$bin/recall" || true)
  link_programs
  remove_version "$previous"
  say_what_is_next
}

# Last, so that a download which was cut short does nothing.
main
