"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from edgegcn.data.synthetic import gesture
from edgegcn.models import model_file
from tests.support.samples import tiny_model

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert found
    return found


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("clip.npy", gesture("side_tap_left"))
    return tmp_path


@pytest.mark.parametrize("page", ["python.md", "bundle.md"])
def test_python_examples(page, folder, bundle, capsys):
    shutil.copytree(bundle, "model.bundle")
    for block in blocks(page, "python"):
        exec(block, {})
        assert re.search(r"class \d|expected 25 joints", capsys.readouterr().out)


@pytest.mark.parametrize("page", ["jetson.md", "export.md"])
def test_command_examples(page, folder, command, monkeypatch):
    # The real default model is exported elsewhere; a tiny one shows as much here, sooner.
    model_file.save_model(tiny_model(widths=(8,), persons=1, streams=("bone",)), folder / "tiny")
    monkeypatch.setattr("edgegcn.packaged.model_path", lambda _: folder / "tiny")
    shutil.copytree(ROOT / "export", "export")
    for line in "".join(blocks(page, "sh")).splitlines():
        code, _, error = command(*shlex.split(line)[1:])
        assert code == 0, error


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
