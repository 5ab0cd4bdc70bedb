"""Installing as users do: outside the checkout, into an empty environment."""

import json
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

from tests.support.samples import raw_clip, reference_logits
from tests.support.shared_data import unpacked

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", out, ROOT], check=True)
    return next(out.glob("edgegcn-*-py3-none-*.whl"))


@pytest.fixture(params=["wheel", "git"])
def url(request):
    return request.getfixturevalue("wheel").as_uri() if request.param == "wheel" else f"git+file://localhost{ROOT}"


def install(folder, *requirements):
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    subprocess.run([folder / "env/bin/pip", "install", "--quiet", *requirements], check=True)
    return lambda name, *rest: subprocess.run(
        [folder / "env/bin" / name, *rest], cwd=folder, capture_output=True, text=True
    )


def test_the_plain_install_runs_a_bundle_without_pytorch(url, bundle, model, tmp_path):
    run, clip = install(tmp_path, f"edgegcn @ {url}"), raw_clip(model.config)
    np.save(tmp_path / "clip.npy", clip)
    assert "No module named 'torch'" in run("python", "-c", "import torch").stderr
    logits = json.loads(run("edgegcn", "predict", bundle, "clip.npy", "--json").stdout)["logits"]
    np.testing.assert_allclose([logits], reference_logits(model, [clip]), atol=0.02)
    assert "skipped pytorch" in run("edgegcn", "bench", bundle, "--seconds", "0").stdout
    assert "[export]" in run("edgegcn", "demo").stderr


def test_the_demo_runs_when_installed(url, tmp_path):
    run = install(tmp_path, f"torch=={metadata.version('torch').partition('+')[0]}", f"edgegcn[export] @ {url}")
    done = run("edgegcn", "demo")
    assert done.returncode == 0 and "clips/s" in done.stdout, done.stderr


def test_the_video_extra_alone_finds_the_falls(wheel, tmp_path):
    run, videos = install(tmp_path, f"{wheel}[video]"), unpacked("falls", tmp_path) / "gmdcsa24/videos"
    falls = {}
    for video in videos.glob("*/*.mp4"):
        done = run("edgegcn", "stream", "everyday", video, "--render", "out.mp4", "--force")
        assert done.returncode == 0, done.stderr
        falls[video] = done.stdout.count("\tfall\t")
    assert len(falls) == 5 and falls == {video: int(video.parent.name == "fall") for video in falls}
