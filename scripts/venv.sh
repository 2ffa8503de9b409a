#!/bin/sh
# Makes .venv with the first Python of 3.11 or later, or with $PYTHON.
set -eu

.venv/bin/python -m pip --version >/dev/null 2>&1 && exit 0

find_python() {
    for python in ${PYTHON:-python3 python3.13 python3.12 python3.11 python3.14}; do
        "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return 0
    done
    return 1
}

if ! find_python && command -v apt-get >/dev/null; then
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq python3 python3-venv
fi
if ! find_python; then
    echo "backroom needs Python 3.11 or later. Install it (on macOS: brew install python), or name it: make PYTHON=/path/to/python" >&2
    exit 1
fi
echo "Making .venv with $("$python" --version)"
"$python" -m venv --clear .venv
