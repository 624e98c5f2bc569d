#!/bin/sh
# Install the programs that the tests start, where they are missing: PostgreSQL, Redis, curl and a browser.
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
    have curl || printf ' curl'
}

# conda-forge has no build of it.
missing_browser() {
    have chromium || have chromium-browser || have google-chrome || printf ' chromium'
}

from_debian() {
    [ -n "$(missing)$(missing_browser)" ] && command -v apt-get >/dev/null || return
    echo "Installing$(missing)$(missing_browser) from Debian's packages"
    "$@" apt-get update -qq
    # Apart, so that a system with no such browser still gets the servers.
    for packages in "$(missing)" "$(missing_browser)"; do
        [ -z "$packages" ] || "$@" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages
    done
}

from_conda_forge() {
    command -v micromamba >/dev/null || return
    echo "Installing$(missing) from conda-forge into ./.servers"
    if [ -d .servers/conda-meta ]; then verb=install; else verb=create; fi
    micromamba "$verb" --yes --quiet --prefix "$PWD/.servers" --override-channels --channel conda-forge $(missing)
}

# Root's tests run PostgreSQL as another user, who may not be able to read this folder. For anyone else, a
# folder here changes less than a system package does.
[ "$(id -u)" = 0 ] && from_debian
[ -n "$(missing)" ] && from_conda_forge
[ -n "$(missing)$(missing_browser)" ] && [ "$(id -u)" != 0 ] && sudo -n true 2>/dev/null && from_debian sudo -n
[ -n "$(missing_browser)" ] && echo "The review page's tests will be skipped: put chromium or google-chrome on PATH." >&2
[ -z "$(missing)" ] && exit 0

cat >&2 <<MESSAGE
The tests start their own PostgreSQL and Redis servers, and could not install:$(missing)
Run one of these, then 'make test' again:
  sudo apt-get install$(missing)
  brew install postgresql redis    (and put PostgreSQL's bin folder on PATH)
  micromamba create --prefix ./.servers --channel conda-forge$(missing)
MESSAGE
exit 1
