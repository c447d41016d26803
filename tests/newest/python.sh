#!/usr/bin/env bash
# Runs the Python package's tests with conda-forge's newest frameworks and servers, on the oldest
# Python that it supports, and on a free-threaded one, for which pip builds it.
set -euo pipefail
cd "$(dirname "$0")/../.."

export RATION=$PWD/build/ration RATION_BUILD=$PWD/build RATION_SOURCE=$PWD
export PYTHONPATH=$PWD/tests PYTHONDONTWRITEBYTECODE=1

# environment NAME PACKAGE...
environment() {
    python=$PWD/build/newest/$1/bin/python
    [[ -x $python ]] || micromamba create --quiet --yes --prefix "$PWD/build/newest/$1" \
        --override-channels --channel conda-forge "${@:2}"
    "$python" -VV
}

run() {
    for name in "$@"; do
        "$python" "bindings/python/tests/test_$name.py"
    done
}

environment python-frameworks python flask django fastapi httpx gunicorn uvicorn
run frameworks routes servers manual

environment python-3.9 python=3.9
run limits waits asyncio middleware

environment python-freethreading python-freethreading pip setuptools
export RATION_PYTHON_PACKAGE=$PWD/build/newest/python-freethreading/package
"$python" -m pip install --quiet --upgrade --no-build-isolation --no-index \
    --target "$RATION_PYTHON_PACKAGE" .
PYTHONPATH=$RATION_PYTHON_PACKAGE "$python" -c 'import ration, sys; sys.exit(sys._is_gil_enabled())'
run limits waits asyncio middleware
