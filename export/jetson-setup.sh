#!/usr/bin/env bash
# Installs the edgegcn runtime on a Jetson with JetPack 6.1 or later: export/jetson-setup.sh [VENV]
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
venv=${1:-$HOME/edgegcn-venv}

if [ ! -f /etc/nv_tegra_release ]; then
  echo "This is not a Jetson. Elsewhere, install with: pip install '$checkout'" >&2
  exit 2
fi

sudo apt-get update
packages=(g++ python3-venv python3-libnvinfer)
# On Orin, TensorRT cannot be imported without libnvdla_compiler.so, and some images leave it out. Thor has none.
if apt-cache show nvidia-l4t-dla-compiler >/dev/null 2>&1; then
  packages+=(nvidia-l4t-dla-compiler)
fi
sudo apt-get install --yes "${packages[@]}"
sudo ldconfig

# TensorRT's Python package comes from JetPack and not from PyPI, so the venv must see the system's packages.
python3 -m venv --system-site-packages "$venv"
# Those include JetPack's OpenCV, which fails to import beside NumPy 2. The constraint holds for later installs too.
echo 'numpy<2' >"$venv/constraints.txt"
"$venv/bin/pip" config --site set install.constraint "$(realpath "$venv/constraints.txt")"
"$venv/bin/pip" install --upgrade pip
"$venv/bin/pip" install "$checkout"
"$venv/bin/edgegcn" doctor
