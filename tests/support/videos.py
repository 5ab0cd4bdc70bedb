"""Generated videos, generated pose models, and a camera on loopback."""

import base64
import contextlib
import socket
import socketserver
import struct
import threading
import time
from fractions import Fraction

import av
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from edgegcn.data.readers.video import LAYOUT

POSE = np.stack([100 + 7 * (np.arange(len(LAYOUT)) % 3), 200 + 12 * np.arange(len(LAYOUT)), np.full(17, 0.9)], 1)


def grey(level, size=(64, 48)):
    return np.full((size[1], size[0], 3), level, np.uint8)


def write_video(path, images, times=None, prepare=lambda stream: None, **container_options):
    """H.264, at `times` in seconds or at 25 fps."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", options=container_options) as container:
        stream = container.add_stream("h264", 25, {"preset": "ultrafast", "crf": "12"})
        codec = stream.codec_context
        (codec.height, codec.width), codec.time_base = images[0].shape[:2], Fraction(1, 1000)
        prepare(stream)
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts, frame.time_base = round(1000 * times[number]) if times else 40 * number, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def pose_model(path, kind, poses, scores, size=(640, 640), dtype=np.float32, metadata=None):
    """An ONNX model that reports `poses` [people, 17, 3], in the outputs of `kind`: rtmo, anchors or end-to-end."""
    poses, scores = np.asarray(poses), np.asarray(scores)[:, None]
    low, high, flat = poses[..., :2].min(axis=1), poses[..., :2].max(axis=1), poses.reshape(len(poses), -1)
    outputs = {
        "rtmo": {"dets": np.hstack([low, high, scores]), "keypoints": poses},
        "anchors": {"output0": np.hstack([(low + high) / 2, high - low, scores, flat]).T},
        "end-to-end": {"output0": np.hstack([low, high, scores, 0 * scores, flat])},
    }[kind]
    element = TensorProto.FLOAT16 if dtype == np.float16 else TensorProto.FLOAT
    graph = helper.make_graph(
        [
            helper.make_node("Constant", [], [name], value=numpy_helper.from_array(values[None].astype(dtype)))
            for name, values in outputs.items()
        ],
        kind,
        [helper.make_tensor_value_info("images", element, [1, 3, *size])],
        [helper.make_tensor_value_info(name, element, None) for name in outputs],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, metadata or {})
    onnx.save(model, path)
    return path


class RtspCamera(socketserver.ThreadingTCPServer):
    """Sends H.264 over RTSP's TCP transport in real time. A frame's grey level is its number on that connection."""

    daemon_threads, FPS, LOGIN = True, 50, "ann:s3cr/et"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Session)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"rtsp://ann:s3cr%2Fet@{self.address}/room?token=s3cr"
        self.sent, self.frames_a_connection, self.stalls = 0, 250, False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Session(socketserver.StreamRequestHandler):
    _SDP = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"

    def handle(self):
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError):
            while (method := self._answer()) not in (None, "PLAY"):
                pass
            if method:
                self._play()

    def _answer(self):
        lines = []
        while line := self.rfile.readline().decode().strip():
            lines.append(line)
        if not lines:
            return None
        method, headers = lines[0].split()[0], dict(line.split(": ", 1) for line in lines[1:])
        status, extra, body = "200 OK", "Session: 1\r\n", ""
        if headers.get("Authorization") != f"Basic {base64.b64encode(self.server.LOGIN.encode()).decode()}":
            method, status, extra = "", "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n'
        elif method == "DESCRIBE":
            extra, body = f"Content-Type: application/sdp\r\nContent-Length: {len(self._SDP)}\r\n", self._SDP
        elif method == "SETUP":
            extra += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
        self.wfile.write(f"RTSP/1.0 {status}\r\nCSeq: {headers['CSeq']}\r\n{extra}\r\n{body}".encode())
        return method

    def _play(self):
        encoder = av.CodecContext.create("h264", "w")
        encoder.width, encoder.height, encoder.pix_fmt, encoder.gop_size = 64, 48, "yuv420p", 20
        encoder.time_base, encoder.options = Fraction(1, self.server.FPS), {"tune": "zerolatency", "qp": "1"}
        start, sequence = time.monotonic(), 0
        for number in range(self.server.frames_a_connection):
            time.sleep(max(start + number / self.server.FPS - time.monotonic(), 0))
            frame = av.VideoFrame.from_ndarray(grey(number), "rgb24")
            frame.pts = number
            units = bytes(encoder.encode(frame)[0]).split(b"\0\0\1")[1:]
            for position, unit in enumerate(units, 1):
                kind, stamp = 96 | (position == len(units)) << 7, 777_000 + number * 90_000 // self.server.FPS
                packet = struct.pack("!BBHII", 0x80, kind, sequence, stamp, 1) + unit.rstrip(b"\0")
                self.wfile.write(struct.pack("!cBH", b"$", 0, len(packet)) + packet)
                sequence += 1
            self.server.sent = number
        if self.server.stalls:
            self.rfile.read()
