"""The systemd unit and the MQTT recipe, with a camera and a broker on loopback."""

import configparser
import contextlib
import json
import os
import select
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.cpp.builds import need
from tests.support.videos import POSE, pose_model

EXAMPLES = Path(__file__).parents[2] / "examples"
UNIT = (EXAMPLES / "edgegcn@.service").read_text()


@pytest.fixture
def installed(tmp_path):
    """A folder that stands for /opt/edgegcn/bin."""
    program = tmp_path / "bin/edgegcn"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m edgegcn "$@"\n')
    program.chmod(0o755)
    return program.parent


@pytest.fixture
def options(tmp_path):
    """They make a still person start an event, whatever the model."""
    model = pose_model(tmp_path / "pose.onnx", "rtmo", [POSE], [0.9], (48, 64))
    return f"--pose {model} --no-input-check --min-motion 0 --threshold 0.3 --release 0.1"


@contextlib.contextmanager
def running(*command, **settings):
    """In a process group of its own, which ends with the block."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, start_new_session=True, **pipes, **settings) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def next_line(process):
    assert select.select([process.stdout], [], [], 60)[0]
    return process.stdout.readline().decode()


def test_systemd_accepts_the_unit(installed, tmp_path):
    need("systemd-analyze")
    (tmp_path / "edgegcn@hall.service").write_text(UNIT.replace("/opt/edgegcn/bin", str(installed)))
    done = subprocess.run(["systemd-analyze", "verify", tmp_path / "edgegcn@hall.service"], capture_output=True)
    assert done.returncode == 0 and b"edgegcn" not in done.stdout + done.stderr, done.stderr


def test_the_units_command_reports_at_once_and_stops_cleanly(installed, camera, flat_bundle, options):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read_string(UNIT)
    variables = {"${MODEL}": [flat_bundle], "${CAMERA}": [f"rtsp://{camera.address}/"], "$OPTIONS": options.split()}
    words = unit["Service"]["ExecStart"].replace("/opt/edgegcn/bin", str(installed)).split()
    command = [part for word in words for part in variables.get(word, [word])]
    with running(*command, env=os.environ | {"EDGEGCN_CAMERA_LOGIN": camera.LOGIN}) as service:
        started = json.loads(next_line(service))
        service.terminate()
        out, error = service.communicate(timeout=60)
    assert started["end"] is None and json.loads(out.splitlines()[0])["end"] > started["start"]
    assert str(service.returncode) in unit["Service"]["SuccessExitStatus"].split()
    assert b"Traceback" not in error and b"s3cr" not in error


@pytest.fixture
def recipe(installed, camera, flat_bundle, options, monkeypatch):
    """The script's command, and the port on which it expects a broker."""
    monkeypatch.setenv("PATH", f"{installed}:{os.environ['PATH']}:/usr/sbin")
    need("mosquitto", "mosquitto_pub", "mosquitto_sub")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
    return [EXAMPLES / "mqtt.sh", f"127.0.0.1:{port}", "home/hall", flat_bundle, camera.url, *options.split()], port


def test_events_reach_an_mqtt_subscriber_and_so_does_an_outage(recipe):
    command, port = recipe
    # Without a configuration, mosquitto listens on loopback alone.
    with running("mosquitto", "-p", str(port)) as broker:
        while b"running" not in (line := broker.stderr.readline()):
            assert line
        subscribe = ("mosquitto_sub", "-h", "127.0.0.1", "-p", str(port), "-t", "home/#", "-q", "1", "-v")
        with running(*subscribe) as subscriber:
            time.sleep(0.2)
            with running(*command):
                topic, event = next_line(subscriber).split(" ", 1)
            assert topic == "home/hall" and json.loads(event)["label"] in ("left", "right")
            while (line := next_line(subscriber)).startswith("home/hall "):
                pass
            assert line == "home/hall/status offline\n"


def test_without_a_broker_the_recipe_fails_at_once_and_not_at_the_first_fall(recipe):
    with running(*recipe[0], "--min-motion", "9") as script:
        assert script.wait(30) != 0
