# Sourced by the other scripts. Sets ROOT, and defines `uv`, which makes an environment in seconds.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

if ! type -P uv > /dev/null; then
    if [[ ! -x $ROOT/build/uv/bin/uv ]]; then
        python3 -m venv "$ROOT/build/uv"
        "$ROOT/build/uv/bin/python" -m pip install --quiet uv >&2
    fi
    uv() { "$ROOT/build/uv/bin/uv" "$@"; }
fi
export UV_PYTHON_DOWNLOADS=never UV_NO_PROGRESS=1
