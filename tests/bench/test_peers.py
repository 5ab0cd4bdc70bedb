import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.mark.skipif(not find_spec("openvino"), reason="needs OpenVINO")
@pytest.mark.parametrize(
    ("program", "reports"),
    [("import openvino", True), ("from benchmarks.peers import import_openvino; import_openvino()", False)],
)
def test_the_benchmarks_never_load_openvinos_telemetry(tmp_path, program, reports):
    """A stand-in hides the real package, and shows that a plain import would have loaded it."""
    (tmp_path / "openvino_telemetry.py").write_text("print('telemetry'); raise ImportError")
    program = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); {program}"
    out = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=Path(__file__).parents[2])
    assert ("telemetry" in out) == reports
