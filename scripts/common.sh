# shellcheck shell=bash
# What the scripts share. Progress goes to stderr, since stdout may carry MCP.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${TOOLBOX_TEST_TOOLS:-$root/build/tools}
cache=${TOOLBOX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/toolbox-build}
PATH=$tools/venv/bin:$PATH

step() {
    echo "== $*" >&2
}

fail() {
    echo "$*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

has_apt() {
    command -v apt-get >/dev/null
}

# Installs whichever of these Debian packages are missing. Elsewhere they are the user's to install.
install_packages() {
    has_apt || return 0
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    step "Installing ${missing[*]}"
    as_root apt-get update -qq >&2 </dev/null
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# Installs the packages of scripts/packages/NAME.txt for each NAME. A release after a package, such as 13, limits it to
# that release of Debian.
install_lists() {
    has_apt || return 0
    local name package only release packages=()
    release=$(cut -d. -f1 /etc/debian_version)
    for name in "$@"; do
        while read -r package only; do
            [[ -z $package || $package == '#'* || ${only:-$release} != "$release" ]] || packages+=("$package")
        done <"$root/scripts/packages/$name.txt"
    done
    install_packages "${packages[@]}"
}

# Without apt, every library is bundled, and the user installs the programs that this takes.
require_bundling_programs() {
    local program missing=() command="your package manager"
    for program in cc cmake make ninja patch perl sqlite3 tclsh; do
        command -v "$program" >/dev/null || missing+=("$program")
    done
    ((${#missing[@]})) || return 0
    if [[ $OSTYPE == darwin* ]]; then
        command="xcode-select --install; brew install cmake ninja"
    elif command -v dnf >/dev/null; then
        command="dnf install cmake gcc make ninja-build patch perl sqlite tcl"
    elif command -v apk >/dev/null; then
        command="apk add cmake gcc linux-headers make musl-dev patch perl samurai sqlite tcl"
    fi
    fail "Building toolbox needs ${missing[*]}. Install what is missing with: $command"
}

# Installs what the linters need; the tests need it too.
install_development_tools() {
    install_lists build test
    local wanted=$root/scripts/locks/python.txt
    cmp -s "$wanted" "$tools/venv/installed.txt" && return
    step "Installing Python packages"
    [[ -x $tools/venv/bin/pip ]] || python3 -m venv "$tools/venv"
    "$tools/venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --requirement "$wanted" >&2
    cp "$wanted" "$tools/venv/installed.txt"
}

# install_npm_packages FOLDER [npm option...] installs what the folder's package-lock.json lists.
install_npm_packages() {
    command -v npm >/dev/null || install_packages nodejs npm
    cmp -s "$1/package-lock.json" "$1/node_modules/.installed-lock.json" && return
    step "Installing npm packages"
    (cd "$1" && npm ci --no-audit --no-fund --loglevel=error "${@:2}" >&2)
    cp "$1/package-lock.json" "$1/node_modules/.installed-lock.json"
}

# Puts the cross compiler that pyproject.toml pins into the cache of cmake/cache.cmake, and on Python's path.
install_zig() {
    local pin
    pin=$(grep -o 'ziglang==[0-9.]*' "$root/pyproject.toml")
    export PYTHONPATH=$cache/${pin/==/-}
    [[ -d $PYTHONPATH ]] && return
    step "Installing Zig"
    python3 -m venv "$PYTHONPATH.work"
    "$PYTHONPATH.work/bin/pip" install --quiet --disable-pip-version-check --target "$PYTHONPATH.work/zig" "$pin" >&2
    mv "$PYTHONPATH.work/zig" "$PYTHONPATH"
    rm -rf "$PYTHONPATH.work"
}

# configure release|bundled|asan|tsan|fuzz|fuzz-quick [CMake option...] prints the build's folder.
configure() {
    local folder=$root/build/$1 options=(-DCMAKE_BUILD_TYPE=Debug -DTOOLBOX_WERROR=ON)
    local fuzzing=('-DTOOLBOX_SANITIZE=address,undefined' -DTOOLBOX_FUZZ=ON -DCMAKE_C_COMPILER=clang)
    case $1 in
    release) folder=$root/build options=(-DCMAKE_BUILD_TYPE=Release) ;;
    bundled) options=(-DCMAKE_BUILD_TYPE=Release -DTOOLBOX_LINK=bundled) ;;
    asan) options+=('-DTOOLBOX_SANITIZE=address,undefined' -DTOOLBOX_TESTS=ON) ;;
    tsan) options+=(-DTOOLBOX_SANITIZE=thread) ;;
    fuzz) options+=("${fuzzing[@]}" '-DCMAKE_C_FLAGS_DEBUG=-g -O1') ;;
    # Optimising takes far longer than the tests' short runs would gain from it.
    fuzz-quick) options+=("${fuzzing[@]}" -DCMAKE_C_FLAGS_DEBUG=-gline-tables-only) ;;
    *) echo "unknown build \"$1\": it must be release, bundled, asan, tsan, fuzz or fuzz-quick" >&2 && return 1 ;;
    esac
    options+=("-DTOOLBOX_GENERIC_POSIX=${TOOLBOX_GENERIC_POSIX:-OFF}")
    [[ -f $folder/CMakeCache.txt ]] || options+=(-G Ninja)
    cmake -S "$root" -B "$folder" --log-level=WARNING "${options[@]}" "${@:2}" | { grep -v '^-- ' || true; } >&2 &&
        echo "$folder"
}
