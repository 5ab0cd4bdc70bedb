"""The C interface, through ctypes."""

import contextlib
import ctypes
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p

import numpy as np

import edgegcn

ERRORS = {1: edgegcn.InputError, 2: edgegcn.StorageError, 3: edgegcn.BackendError, 4: edgegcn.VerificationError}
_Log = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p)


def _structure(**fields):
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


_Options = _structure(backend=c_char_p, device=c_int, threads=c_int, max_batch=c_int, log=_Log, rest=c_void_p * 16)
_Clip = _structure(keypoints=c_void_p, shape=c_size_t * 4)
_Description = _structure(names=c_char_p * 3, shape=c_size_t * 4, has_confidence=c_int, fps=c_double, classes=c_size_t)
_Pose = _structure(track=c_int64, keypoints=c_void_p, shape=c_size_t * 2)


class Library:
    def __init__(self, path):
        self.c = ctypes.CDLL(str(path))
        self.c.edgegcn_last_error.restype = c_char_p
        self.c.edgegcn_describe.restype = POINTER(_Description)

    def check(self, status):
        if status:
            raise ERRORS[status](self.c.edgegcn_last_error().decode())

    @contextlib.contextmanager
    def load(self, bundle, backend="auto", max_batch=0):
        handle, messages = c_void_p(), []
        log = _Log(lambda _, level, message: messages.append((level, message.decode())))
        self.check(
            self.c.edgegcn_load(bytes(bundle), byref(_Options(backend.encode(), 0, 1, max_batch, log)), byref(handle))
        )
        try:
            yield Recognizer(self, handle, messages)
        finally:
            self.c.edgegcn_free(handle)


class Recognizer:
    def __init__(self, library, handle, messages):
        self._library, self._handle, self.messages = library, handle, messages
        self._classes = library.c.edgegcn_describe(handle).contents.classes

    def logits(self, clips):
        views = (_Clip * len(clips))(*(_Clip(clip.ctypes.data, clip.shape) for clip in clips))
        logits = np.empty((len(clips), self._classes), np.float32)
        self._library.check(
            self._library.c.edgegcn_predict(self._handle, views, c_size_t(len(clips)), None, None, logits.ctypes)
        )
        return logits

    def log_later(self):
        """Add the warnings that come after loading to `messages`."""
        self._log = _Log(lambda _, level, message: self.messages.append((level, message.decode())))
        self._library.check(self._library.c.edgegcn_set_log(self._handle, self._log, None))

    def check_input(self, on):
        self._library.check(self._library.c.edgegcn_set_input_check(self._handle, on))

    def live_doubts(self, frames):
        """Each track's doubt after the last of `frames`, which are a time and the same tracks' poses."""
        c, live, update, doubts = self._library.c, c_void_p(), (c_size_t * 9)(), (POINTER(c_char_p) * 3)()
        self._library.check(c.edgegcn_live_open(self._handle, None, byref(live)))
        for time, poses in frames:
            views = (_Pose * len(poses))(*(_Pose(at, pose.ctypes.data, pose.shape) for at, pose in enumerate(poses)))
            self._library.check(c.edgegcn_live_push(live, c_double(time), views, c_size_t(len(poses)), update))
        self._library.check(c.edgegcn_live_doubts(live, doubts))
        found = [doubt and doubt.decode() for doubt in doubts[0][: len(poses)]]
        c.edgegcn_live_free(live)
        return found

    def enqueue(self, fitted, count, persons, logits, stream):
        arguments = c_void_p(fitted), c_size_t(count), c_size_t(persons), c_void_p(logits), c_void_p(int(stream))
        self._library.check(self._library.c.edgegcn_enqueue(self._handle, *arguments))
