#!/usr/bin/env bash
# Puts the Action's own program, and mcpdrift unless one is given, in $RUNNER_TEMP/mcpdrift-bin.
#
#   install.sh find     takes what is at hand, and outputs the cache key of a build if that is not enough
#   install.sh finish   builds what is still missing, and outputs the command's path
set -euo pipefail

bin=$RUNNER_TEMP/mcpdrift-bin
built=$RUNNER_TEMP/mcpdrift-built # the folder that action.yml caches
exe=
[ "$RUNNER_OS" != Windows ] || exe=.exe
programs=("mcpdrift-action$exe") # those that must be put in $bin
[ -n "$INPUT_BINARY" ] || programs+=("mcpdrift$exe")

# Only an Action that is named by a release's full tag knows its version.
version=dev
if [[ $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then version=${ACTION_REF#v}; fi

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

fail() {
  echo "::error title=mcpdrift::$1"
  output result error
  output exit-code 2
  exit 2
}

# sha256 prints the hash of each file named, or of its input. macOS has no sha256sum.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

# holds_all FOLDER
holds_all() {
  local program
  for program in "${programs[@]}"; do
    [ -x "$1/$program" ] || return 1
  done
}

# take_missing FOLDER copies the programs that are not yet in place.
take_missing() {
  local program
  for program in "${programs[@]}"; do
    [ -e "$bin/$program" ] || cp "$1/$program" "$bin/"
  done
}

# given_binary prints the full path of the input. It is run in place, since a launcher finds its files from there.
given_binary() {
  local given
  given=$(type -P -- "$INPUT_BINARY") || return 1
  echo "$(cd "$(dirname "$given")" && pwd)/$(basename "$given")"
}

# A program of another version might ignore an input, and pass a run that it had not examined.
take_beside_given() {
  local given beside
  given=$(given_binary) ||
    fail "the input binary names no program; give its path from the workspace, or a name that is on PATH"
  beside=$(dirname "$given")/mcpdrift-action$exe
  [ -x "$beside" ] || return 0
  if [ "$("$beside" version)" = "$version" ]; then
    cp "$beside" "$bin/"
  else
    echo "::notice title=mcpdrift::the mcpdrift-action beside the given binary is not of version $version, and is not used"
  fi
}

release_platform() {
  local os arch
  case $RUNNER_OS in Linux) os=linux ;; macOS) os=darwin ;; Windows) os=windows ;; *) return 1 ;; esac
  case $RUNNER_ARCH in X64) arch=amd64 ;; ARM64) arch=arm64 ;; *) return 1 ;; esac
  echo "${os}_$arch"
}

# download FILE fetches a file of this Action's release into the working directory.
download() {
  curl --fail --silent --location --retry 2 --connect-timeout 10 --max-time 120 --output "$1" \
    "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF/$1"
}

# take_release does nothing unless the Action's version has an archive.
take_release() (
  [ "$version" != dev ] || return 0
  platform=$(release_platform) || return 0
  archive=mcpdrift_${version}_$platform.tar.gz
  [ "$RUNNER_OS" != Windows ] || archive=${archive%.tar.gz}.zip
  cd "$(mktemp -d "$RUNNER_TEMP/mcpdrift-release.XXXXXX")"
  if ! download "$archive" || ! download checksums.txt; then
    echo "::notice title=mcpdrift::$archive or its checksum could not be fetched, so a build from the source is used"
    return 0
  fi
  hash=$(sha256 <"$archive")
  grep --quiet --line-regexp --fixed-strings "${hash%% *}  $archive" checksums.txt ||
    fail "$archive does not match the release's checksums.txt; run again, and tell the maintainers if it recurs"
  if [ "$RUNNER_OS" = Windows ]; then unzip -q "$archive"; else tar -xzf "$archive"; fi
  take_missing .
)

# source_hash changes with every file that can change the build.
source_hash() (
  cd "$GITHUB_ACTION_PATH"
  sources=()
  while IFS= read -r file; do
    sources+=("$file")
  done < <(find . \( -name .git -o -name docs -o -name testdata \) -prune -o -type f ! -name '*_test.go' -print | sort)
  hash=$(sha256 "${sources[@]}" | sha256)
  echo "${hash%% *}"
)

find_programs() {
  rm -rf "$bin" "$built" # an earlier step of this job may have used another version
  mkdir -p "$bin"
  [ -z "$INPUT_BINARY" ] || take_beside_given
  holds_all "$bin" || take_release
  holds_all "$bin" && return
  output key "mcpdrift-$RUNNER_OS-$RUNNER_ARCH-$(source_hash)"
  command -v go >/dev/null || output lacks-go true
}

build() {
  unset GOFLAGS GOOS GOARCH
  # Any Go since 1.21 fetches the toolchain that go.mod names. Without cgo, the cached build runs on any image.
  # Without debugging tables it links sooner, and the cache is smaller.
  GOTOOLCHAIN=auto GOWORK=off CGO_ENABLED=${CGO_ENABLED:-0} \
    go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -ldflags='-s -w' -o "$built/" ./cmd/mcpdrift ./cmd/mcpdrift-action
}

finish() {
  if ! holds_all "$bin"; then
    holds_all "$built" || build
    take_missing "$built"
  fi
  if [ -n "$INPUT_BINARY" ]; then output binary "$(given_binary)"; else output binary "$bin/mcpdrift$exe"; fi
}

case $1 in
find) find_programs ;;
finish) finish ;;
*) fail "usage: install.sh find|finish" ;;
esac
