"""From a real video to a fall, with the packaged model and nothing else."""

import json
import platform
import signal
import subprocess
import sys

import pytest

# A seccomp filter, which holds for native libraries, threads and child processes too.
WITH_NO_NETWORK = """
import ctypes, socket, struct, sys
LOAD, JUMP_IF_EQUAL, RETURN, KILL, ALLOW = 0x20, 0x15, 0x06, 0x80000000, 0x7FFF0000
steps = [
    (LOAD, 0, 0, 0), (JUMP_IF_EQUAL, 0, 3, {socket_call}),
    (LOAD, 0, 0, 16), (JUMP_IF_EQUAL, 1, 0, socket.AF_UNIX),
    (RETURN, 0, 0, KILL), (RETURN, 0, 0, ALLOW),
]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl, NO_NEW_PRIVS, SECCOMP, FILTER = ctypes.CDLL(None).prctl, 38, 22, 2
assert not prctl(NO_NEW_PRIVS, 1, 0, 0, 0)
assert not prctl(SECCOMP, FILTER, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0)
"""
SOCKET_CALL = {"x86_64": 41, "aarch64": 198}
COMMAND = "from edgegcn.cli.main import main\nassert not main() and 'torch' not in sys.modules"


def with_no_network(code, *arguments):
    """Run `code` in a Python that is killed if it makes a network socket."""
    script = WITH_NO_NETWORK.format(socket_call=SOCKET_CALL[platform.machine()]) + code
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)


def test_a_socket_would_be_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # For a core dump.
    assert with_no_network("socket.socket()").returncode == -signal.SIGSYS


@pytest.mark.parametrize(
    ("name", "starts"),
    [
        ("fall/S3_20", [2.3]),
        pytest.param("fall/S1_13", [0.4], marks=pytest.mark.slow),
        pytest.param("fall/S3_19", [2.0], marks=pytest.mark.slow),
        pytest.param("adl/S2_23", [], marks=pytest.mark.slow),
        pytest.param("adl/S3_19", [], marks=pytest.mark.slow),
    ],
)
def test_a_video_gives_its_falls_and_opens_no_connection(blazepose, gmdcsa, tmp_path, name, starts):
    video, film = gmdcsa / f"videos/{name}.mp4", tmp_path / "out.mp4"
    done = with_no_network(COMMAND, "stream", "everyday", video, "--json", "--render", film)
    assert done.returncode == 0 and film.exists(), done.stderr
    events = map(json.loads, done.stdout.splitlines())
    falls = [event for event in events if event["label"] == "fall"]
    assert len(falls) == len(starts)
    for fall, start in zip(falls, starts, strict=True):
        assert fall["start"] < start + 1.5 and fall["end"] > start
