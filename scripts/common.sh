# shellcheck shell=bash
# What the scripts share. Progress goes to stderr, since stdout may carry MCP.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${TOOLBOX_TEST_TOOLS:-$root/build/tools}
PATH=$tools/venv/bin:$PATH

step() {
    echo "== $*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs whichever of these Debian packages are missing. Elsewhere they are the user's to install.
install_packages() {
    command -v apt-get >/dev/null || return 0
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    step "Installing ${missing[*]}"
    as_root apt-get update -qq >&2 </dev/null
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# Installs the packages of scripts/packages/NAME.txt.
install_list() {
    local packages
    mapfile -t packages < <(grep -v -e '^#' -e '^$' "$root/scripts/packages/$1.txt")
    install_packages "${packages[@]}"
}

# Installs what the linters need; the tests need it too.
install_development_tools() {
    install_list build
    install_list test
    local wanted=$root/scripts/packages/python.txt
    cmp -s "$wanted" "$tools/venv/installed.txt" && return
    step "Installing Python packages"
    [[ -x $tools/venv/bin/pip ]] || python3 -m venv "$tools/venv"
    "$tools/venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted" >&2
    cp "$wanted" "$tools/venv/installed.txt"
}

install_npm_packages() {
    command -v npm >/dev/null || install_packages nodejs npm
    cmp -s "$root/tests/package.json" "$root/tests/node_modules/.installed.json" && return
    step "Installing npm packages"
    (cd "$root/tests" && npm install --no-audit --no-fund --loglevel=error >&2)
    cp "$root/tests/package.json" "$root/tests/node_modules/.installed.json"
}

# configure release|asan|tsan|fuzz [CMake option...] prints the build's folder.
configure() {
    local folder=$root/build/$1 options=(-DCMAKE_BUILD_TYPE=Debug -DTOOLBOX_WERROR=ON)
    case $1 in
    release) folder=$root/build options=(-DCMAKE_BUILD_TYPE=Release) ;;
    asan) options+=('-DTOOLBOX_SANITIZE=address,undefined' -DTOOLBOX_TESTS=ON) ;;
    tsan) options+=(-DTOOLBOX_SANITIZE=thread) ;;
    fuzz) options+=('-DTOOLBOX_SANITIZE=address,undefined' -DTOOLBOX_FUZZ=ON -DCMAKE_C_COMPILER=clang) ;;
    *) echo "unknown build \"$1\": it must be release, asan, tsan or fuzz" >&2 && return 1 ;;
    esac
    options+=("-DTOOLBOX_GENERIC_POSIX=${TOOLBOX_GENERIC_POSIX:-OFF}")
    [[ -f $folder/CMakeCache.txt ]] || options+=(-G Ninja)
    cmake -S "$root" -B "$folder" --log-level=WARNING "${options[@]}" "${@:2}" | { grep -v '^-- ' || true; } >&2 &&
        echo "$folder"
}
