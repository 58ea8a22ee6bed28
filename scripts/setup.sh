# shellcheck shell=bash
# Sourced by the other scripts: each function gets one missing tool and puts it on PATH.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${RECALL_BUILD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/recall-build}
cd "$root" || exit

has() { command -v "$1" >/dev/null; }

fail() {
  echo "Error: $*" >&2
  exit 1
}

# Installs Debian packages where that is possible without asking.
apt_install() {
  local as_root=()
  has apt-get || return
  echo "Installing system packages with apt-get: $*" >&2
  [ "$(id -u)" = 0 ] || as_root=(sudo -n)
  "${as_root[@]}" apt-get update -qq >&2 &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

# need PROGRAM PACKAGE…
need() {
  has "$1" || apt_install "${@:2}" || fail "$1 is missing. Install it, then run this again."
}

has_wasm_target() {
  has rustc && [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ]
}

# micromamba comes before rustup, which hangs where it has no network.
need_rust() {
  # On Windows, Cargo finds the C compiler without PATH.
  [ "${OS:-}" = Windows_NT ] || need cc build-essential
  if has_wasm_target; then
    return
  elif has micromamba; then
    [ -x "$cache/rust/bin/cargo" ] ||
      micromamba create -q -y -p "$cache/rust" -c conda-forge rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0 >&2
    PATH=$cache/rust/bin:$PATH
  elif has rustup; then
    rustup target add wasm32-unknown-unknown >&2
  fi
  has_wasm_target || fail "Rust with the WASM target is missing. Install rustup or micromamba, then run this again."
}

need_browser() {
  need npm nodejs npm
  [ e2e/node_modules/.package-lock.json -nt e2e/package-lock.json ] || npm --prefix e2e ci --no-audit --no-fund >&2
  [ -n "${CHROMIUM:-}" ] || has chromium || has chromium-browser || has google-chrome ||
    apt_install chromium fonts-noto-cjk || (cd e2e && npx playwright install chromium)
}

# from_conda PROGRAM PACKAGE=VERSION. Returns 1 if the program is missing and micromamba is too.
from_conda() {
  local folder=$cache/${2/=/-}
  has "$1" && return
  if [ ! -x "$folder/bin/$1" ]; then
    has micromamba || return 1
    micromamba create -q -y -p "$folder" -c conda-forge "$2" >&2 || fail "micromamba could not install $2."
  fi
  PATH=$folder/bin:$PATH
}

need_seaweedfs() {
  from_conda weed seaweedfs=4.18 || fail "SeaweedFS is missing. Install it or micromamba, then run this again."
}

# No package of it exists, so it is built once. Unoptimised, it builds sooner and is quick enough.
need_leptosfmt() {
  local folder=$cache/leptosfmt-0.1.33
  [ -x "$folder/bin/leptosfmt" ] ||
    cargo install leptosfmt --version 0.1.33 --locked --debug --quiet --root "$folder" --target-dir "$folder/target" ||
    fail "leptosfmt could not be built."
  PATH=$folder/bin:$PATH
}

binaries() { echo "${CARGO_TARGET_DIR:-$root/target}/$1"; }
