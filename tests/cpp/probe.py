"""Talking to programs/probe.cpp. A crash, a leak or a sanitizer's report fails the test."""

import subprocess

import numpy as np

import edgegcn

ERRORS = {1: edgegcn.InputError, 2: edgegcn.StorageError, 3: edgegcn.BackendError, 4: edgegcn.VerificationError}


class Probe:
    def __init__(self, programs):
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(programs.command("probe"), stdin=pipe, stdout=pipe, env=programs.environment())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate()
        assert self._process.returncode == 0

    def load(self, bundle, backend="auto"):
        self._ask(f"load\n{backend}\n{bundle}\n".encode())

    def fit(self, clip):
        return np.frombuffer(self._ask_about(clip, "fit"), np.float32)

    def doubt(self, clip):
        return self._ask_about(clip, "doubt").decode() or None

    def predict_in_threads(self, clip):
        return np.frombuffer(self._ask_about(clip, "predict"), np.float32)

    def _ask_about(self, clip, request):
        return self._ask(f"{request} {' '.join(map(str, clip.shape))}\n".encode() + clip.astype(np.float32).tobytes())

    def _ask(self, request):
        self._process.stdin.write(request)
        self._process.stdin.flush()
        reply = self._process.stdout.readline()
        assert reply, "the probe crashed"
        status, size = map(int, reply.split())
        answer = self._process.stdout.read(size)
        if status:
            raise ERRORS[status](answer.decode(errors="replace"))
        return answer
