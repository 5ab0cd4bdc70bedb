"""Imports point one way, and the runtime stays lean."""

import ast
import graphlib
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import edgegcn

PACKAGE = Path(edgegcn.__file__).parent
FILES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in PACKAGE.rglob("*.py")
}
BASE = {"errors", "records", "yaml_file", "outputs", "storage", "packaged", "live_profile", "tally"}
"""Every part may import these."""
LIBRARY = "edgegcn.runtime.library"
"""And this, which only opens libedgegcn."""
MAY_IMPORT = {
    **{module: set() for module in BASE},
    "pictures": set(),
    "skeleton": set(),
    "kernels": set(),
    "runtime": {"skeleton"},
    "video": {"skeleton", "runtime"},
    "data": {"skeleton", "video", "runtime"},
    "models": {"skeleton"},
    "evaluate": {"pictures", "skeleton", "data", "models", "runtime"},
    "train": {"pictures", "skeleton", "data", "models", "runtime", "evaluate"},
    "motion": {"skeleton", "data", "train"},
    "tuning": {"kernels", "runtime"},
    "export": {"skeleton", "models", "kernels", "runtime", "tuning"},
    "render": {"skeleton", "video", "data", "runtime"},
    "bench": {"pictures", "skeleton", "models", "runtime"},
    "cli": {"pictures", "skeleton", "video", "data", "models", "runtime", "evaluate", "train", "export", "render"}
    | {"bench", "motion", "tuning"},
    "__main__": {"cli"},
}
PLAIN_INSTALL = {"click", "msgspec", "numpy", "onnxruntime", "openpyxl", "psutil", "yaml", "tabulate", "tqdm"}


def imports_of(module):
    """Those within functions count too. The package's own front, which only defers to its parts, has none."""
    file = FILES[module]
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    for node in () if module == "edgegcn" else ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (name if (name := f"{source}.{alias.name}") in FILES else source for alias in node.names)


IMPORTS = {module: set(imports_of(module)) for module in FILES}


def parts_of(modules):
    return {module.split(".")[1] for module in modules if module.startswith("edgegcn.")}


def imported_in(part):
    return {name for module, names in IMPORTS.items() if parts_of([module]) == {part} for name in names}


@pytest.mark.parametrize("part", sorted(parts_of(FILES)))
def test_imports_point_one_way(part):
    assert part in MAY_IMPORT, "say what a new folder or module may import"
    assert parts_of(imported_in(part) - {LIBRARY}) <= MAY_IMPORT[part] | BASE | {part}


def test_no_module_imports_itself_through_others():
    assert list(graphlib.TopologicalSorter(IMPORTS).static_order())


@pytest.mark.parametrize("part", [*sorted(BASE), "skeleton", "runtime", "data", "cli"])
def test_the_plain_install_has_what_its_parts_import(part):
    packages = {module.partition(".")[0] for module in imported_in(part)}
    optional = ("scipy", "PIL") if part == "data" else ()  # For .mat files and videos.
    assert packages - sys.stdlib_module_names <= PLAIN_INSTALL | {"edgegcn", *optional}


def imported_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_predicting_imports_no_compiler(bundle):
    modules = imported_by(f"import edgegcn, numpy\nedgegcn.load({str(bundle)!r}).predict([numpy.ones((5, 25, 3))])")
    assert "edgegcn.runtime.library" in modules
    assert not modules & {"torch", "triton", "onnx", "onnxruntime", "openvino"}


def test_help_imports_no_numpy():
    modules = imported_by("import edgegcn.cli.main")
    assert "edgegcn.cli.export" in modules and "numpy" not in modules
