#!/usr/bin/env bash
# Runs benchmarks.gpu with no network, from what `python -m benchmarks.pack` left: benchmarks/offline.sh [OPTION]...
set -euo pipefail
cd "$(dirname "$0")/.."
pack=$PWD/build/offline
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 -m pip install --quiet --no-index --no-deps --target "$scratch/packages" "$pack"/wheels/*.whl
export PYTHONPATH=$PWD:$scratch/packages CMAKE_PREFIX_PATH=$scratch/packages
export EDGEGCN_TEST_DATA=$pack/data EDGEGCN_REQUIRE_CPP=1

cmake -S runtime -B "$scratch/library" -G Ninja -DEDGEGCN_FOR_PYTHON=ON --log-level=WARNING
cmake --build "$scratch/library" -- --quiet
cmake --install "$scratch/library" --prefix .
python3 -m benchmarks.gpu --seconds 530 "$@"
