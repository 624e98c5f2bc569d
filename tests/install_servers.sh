#!/bin/sh
# Install the PostgreSQL and Redis programs that the tests start, where they are missing.
set -u
cd "$(dirname "$0")/.." || exit 1

# The same places as the test fixtures search.
have() {
    command -v "$1" >/dev/null && return
    for folder in /usr/lib/postgresql/*/bin .servers/bin; do
        [ -x "$folder/$1" ] && return
    done
    return 1
}

# Debian and conda-forge give the packages the same names.
missing() {
    { have initdb && have postgres; } || printf ' postgresql'
    have redis-server || printf ' redis-server'
}

from_debian() {
    command -v apt-get >/dev/null || return
    echo "Installing$(missing) from Debian's packages"
    "$@" apt-get update -qq
    "$@" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(missing)
}

from_conda_forge() {
    command -v micromamba >/dev/null || return
    echo "Installing$(missing) from conda-forge into ./.servers"
    if [ -d .servers/conda-meta ]; then verb=install; else verb=create; fi
    micromamba "$verb" --yes --quiet --prefix "$PWD/.servers" --override-channels --channel conda-forge $(missing)
}

# Root's tests run PostgreSQL as another user, who may not be able to read this folder. For anyone else, a
# folder here changes less than a system package does.
[ -n "$(missing)" ] && [ "$(id -u)" = 0 ] && from_debian
[ -n "$(missing)" ] && from_conda_forge
[ -n "$(missing)" ] && [ "$(id -u)" != 0 ] && sudo -n true 2>/dev/null && from_debian sudo -n
[ -z "$(missing)" ] && exit 0

cat >&2 <<MESSAGE
The tests start their own PostgreSQL and Redis servers, and could not install:$(missing)
Run one of these, then 'make test' again:
  sudo apt-get install$(missing)
  brew install postgresql redis    (and put PostgreSQL's bin folder on PATH)
  micromamba create --prefix ./.servers --channel conda-forge$(missing)
MESSAGE
exit 1
