# Shared by scripts/demo and scripts/test. All that they fetch goes into .tools, which git ignores.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TOOLS=$ROOT/.tools
VENV=$TOOLS/venv
mkdir -p "$TOOLS/bin"

say() { printf '%s\n' "$*" >&2; }
on_path() { command -v "$1" >/dev/null; }
link() { ln -sf "$1" "$TOOLS/bin/$2"; }

find_python() {
    local name range
    # From 3.15 the pinned ast-grep-py has no wheel and needs Rust, so an older Python comes first.
    for range in "(3, 11) <= version < (3, 15)" "(3, 11) <= version"; do
        for name in python3 python3.14 python3.13 python3.12 python3.11; do
            if on_path "$name" && "$name" -c "from sys import version_info as version; assert $range" 2>/dev/null; then
                echo "$name"
                return
            fi
        done
    done
    say "Relay needs Python 3.11 or later, and none is on PATH. Install one and run this again."
    return 1
}

# Installs the project, with the extra in $1 if given, unless nothing has changed since the last time.
python_environment() {
    local extra=${1:-} python wanted
    wanted="$ROOT $(cat "$ROOT/pyproject.toml" "$ROOT/constraints.txt" | cksum)"
    if [[ -x $VENV/bin/python && -x $VENV/bin/relay && $(cat "$VENV/installed$extra" 2>/dev/null) == "$wanted" ]]; then
        return
    fi
    say "Installing Relay into .tools/venv ..."
    if ! "$VENV/bin/python" -m pip --version >/dev/null 2>&1; then
        python=$(find_python)
        "$python" -m venv --clear "$VENV" >&2 || {
            say "Python could not make an environment. On Debian or Ubuntu, install python3-venv and run this again."
            return 1
        }
    fi
    (cd "$ROOT" && "$VENV/bin/python" -m pip install --quiet --disable-pip-version-check \
        --constraint constraints.txt --editable ".${extra:+[$extra]}" >&2)
    echo "$wanted" | tee "$VENV/installed" >"$VENV/installed$extra"
}

# from_conda PROGRAM PACKAGE FOLDER
from_conda() {
    if [[ ! -x $TOOLS/$3/bin/$1 ]]; then
        on_path micromamba || return
        micromamba create --quiet --yes --prefix "$TOOLS/$3" --override-channels --channel conda-forge "$2" >&2 || return
    fi
    [[ -x $TOOLS/$3/bin/$1 ]] && link "../$3/bin/$1" "$1"
}

# Unpacks nats-server from Debian's package, which needs no root and starts no service.
nats_from_debian() (
    on_path apt-get || return
    rm -rf "$TOOLS/debian" && mkdir "$TOOLS/debian" && cd "$TOOLS/debian" || return
    download_from_debian_13 >&2 || apt-get -qq download nats-server >&2 ||
        { refresh_apt && apt-get -qq download nats-server >&2; }
    dpkg-deb --extract ./*.deb . && rm -rf ./*.deb lists && [[ -x usr/sbin/nats-server ]] || return
    link ../debian/usr/sbin/nats-server nats-server
)

# Debian 12 has only 2.9, too old for the production configuration. Debian 13's build runs on it, from the same mirror.
download_from_debian_13() {
    local mirror private=(-qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-)
    private+=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/lists")
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
    [[ -n $mirror ]] && mkdir -p lists/partial || return
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
    apt-get "${private[@]}" update && apt-get "${private[@]}" download nats-server
}

# Unpacks the program of that name from Debian's package, which needs no root and changes none of git's settings.
unpack_debian() (
    on_path apt-get || return
    rm -rf "${TOOLS:?}/$1" && mkdir "$TOOLS/$1" && cd "$TOOLS/$1" || return
    apt-get -qq download "$1" >&2 || { refresh_apt && apt-get -qq download "$1" >&2; } || return
    dpkg-deb --extract ./*.deb . && rm ./*.deb && "usr/bin/$1" version >/dev/null && link "../$1/usr/bin/$1" "$1"
)

# Changes the system, so only as root or in CI.
install_debian() {
    on_path apt-get && refresh_apt &&
        as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install --yes \
            --no-install-recommends "$1" >/dev/null
}

refresh_apt() { as_root apt-get -qq update >&2; }

as_root() {
    if ((EUID == 0)); then "$@"; else [[ -n ${CI:-} ]] && sudo --non-interactive "$@"; fi
}

present() { [[ -x $TOOLS/bin/$1 ]] || on_path "$1"; }

get_nats_server() {
    present nats-server && return
    say "Fetching nats-server ..."
    from_conda nats-server nats-server nats || nats_from_debian
}
