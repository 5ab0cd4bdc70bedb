"""export/jetson-setup.sh, with apt and pip replaced by stubs that record their arguments."""

import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "export/jetson-setup.sh"


@pytest.mark.parametrize("has_dla", [True, False], ids=["orin", "thor"])
def test_it_installs_what_tensorrt_needs_and_keeps_numpy_1(has_dla, tmp_path):
    stubs, log = tmp_path / "venv/bin", tmp_path / "log"
    stubs.mkdir(parents=True)
    for name in ("sudo", "apt-cache", "python3", "pip", "edgegcn"):
        status = 100 if name == "apt-cache" and not has_dla else 0
        (stubs / name).write_text(f'#!/bin/sh\necho {name} "$@" >>"{log}"\nexit {status}\n')
        (stubs / name).chmod(0o755)
    script = SCRIPT.read_text().replace("/etc/nv_tegra_release", str(SCRIPT))
    environment = os.environ | {"PATH": f"{stubs}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-c", script, SCRIPT, stubs.parent], env=environment, check=True)
    lines = log.read_text().splitlines()
    installed = next(line for line in lines if "apt-get install" in line).split()
    assert "g++" in installed and ("nvidia-l4t-dla-compiler" in installed) == has_dla
    setting, *installs = (line for line in lines if line.startswith("pip"))
    assert setting.startswith("pip config --site set install.constraint ") and str(SCRIPT.parents[1]) in installs[-1]
    assert Path(setting.split()[-1]).read_text() == "numpy<2\n"
