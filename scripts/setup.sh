# Shared by the scripts beside it: installs system packages, then makes .venv from the lock file.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs whichever of the Debian packages in the given lists are missing.
install_packages() {
    local wanted missing=() package
    wanted=$(cat "$@")
    if ! command -v dpkg-query >/dev/null; then
        [[ -d $root/.venv ]] ||
            echo "This is not Debian. If something is missing, install the like of:" $wanted >&2
        return
    fi
    # Asked for with the rest, so that a user without rights is sent to root only once.
    [[ -x $root/.tools/bin/uv ]] || python3 -c 'import ensurepip' 2>/dev/null ||
        wanted+=" python3 python3-venv"
    for package in $wanted; do
        [[ $package == default-jre-headless ]] && has_java && continue
        # Newer releases rename some libraries with a "t64" suffix.
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" "${package}t64" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    local command="apt-get update -qq && apt-get install -y -qq --no-install-recommends ${missing[*]}"
    local as_root=()
    if ((EUID)); then
        as_root=(sudo -n)
        if ! sudo -n true 2>/dev/null; then
            printf 'Some system packages are missing. Run this, then try again:\n\n' >&2
            printf "    sudo sh -c '%s'\n" "$command" >&2
            return 1
        fi
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive sh -c "$command" >&2 </dev/null
}

has_java() {
    [[ $(java -version 2>&1) =~ version\ \"([0-9]+) ]] && ((BASH_REMATCH[1] >= 17))
}

# Arguments go to `uv sync`. uv gets an environment of its own, so nothing outside is touched.
make_venv() {
    local tools=$root/.tools
    if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        echo "Muster needs Python 3.11 or later, as python3." >&2
        exit 1
    fi
    if [[ ! -x $tools/bin/uv ]]; then
        echo "Setting up .venv. The first time, this downloads about 1 GB." >&2
        python3 -m venv "$tools"
        "$tools/bin/pip" install --quiet --disable-pip-version-check 'uv>=0.9' >&2
    fi
    "$tools/bin/uv" sync --quiet --compile-bytecode --frozen --inexact --project "$root" \
        --python "$tools/bin/python" --no-python-downloads "$@" >&2
}
