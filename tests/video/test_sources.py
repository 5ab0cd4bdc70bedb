"""Files and RTSP: times, orientation, damage, lag, breaks and passwords."""

import contextlib
import socket
import struct
import time
from fractions import Fraction
from itertools import islice, pairwise

import numpy as np
import pytest

from edgegcn.errors import InputError
from edgegcn.video import address, decoding
from edgegcn.video.source import open_source
from tests.support.videos import grey, write_video

NOISE = np.random.default_rng(0).integers(0, 256, (100, 48, 64, 3), np.uint8)


def pictures(path):
    return list(open_source(path).pictures)


def level(picture):
    return np.asarray(picture.image).mean()


@pytest.mark.parametrize("name", ["10:30.mp4", "a.MOV", "a.mkv", "a.ts"])
def test_each_frame_has_its_own_time(tmp_path, name):
    times = [0, 0.04, 0.08, 0.5, 0.52, 1.3]
    found = pictures(write_video(tmp_path / name, [grey(40 * n) for n in range(6)], times))
    np.testing.assert_allclose([picture.time for picture in found], times, atol=1e-3)
    np.testing.assert_allclose(list(map(level, found)), 40 * np.arange(6), atol=2)


def test_times_increase_where_two_recordings_were_joined(tmp_path):
    part = write_video(tmp_path / "part.ts", NOISE[:10]).read_bytes()
    (tmp_path / "joined.ts").write_bytes(2 * part)
    np.testing.assert_allclose([one.time for one in pictures(tmp_path / "joined.ts")], np.arange(20) / 25, atol=1e-3)


@pytest.mark.parametrize(("matrix", "clockwise_turns"), [((0, 1, -1, 0), 1), ((-1, 0, 0, -1), 2), ((0, -1, 1, 0), 3)])
def test_a_phones_video_is_turned_upright(tmp_path, matrix, clockwise_turns):
    def packed(a, b, c, d):
        return struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)

    image = grey(0)
    image[:16, :16] = 255
    path = write_video(tmp_path / "phone.mp4", [image])
    before, _, after = path.read_bytes().rpartition(packed(1, 0, 0, 1))  # The track header's display matrix.
    path.write_bytes(before + packed(*matrix) + after)
    np.testing.assert_allclose(pictures(path)[0].image, np.rot90(image, -clockwise_turns), atol=20)


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert pictures(write_video(tmp_path / "cctv.mp4", [grey(9)], prepare=widen))[0].image.size == (128, 48)


def test_what_is_left_of_a_cut_video_is_read_with_one_warning(tmp_path, caplog):
    path = write_video(tmp_path / "cut.mp4", NOISE, movflags="faststart")
    assert len(pictures(path)) == 100 and not caplog.messages
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 45 < len(pictures(path)) < 55
    assert len(caplog.messages) == 1 and "cut short: only 2.0 of its 4.0 s" in caplog.text.replace("1.9", "2.0")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "the file is empty"),
        (lambda content: content[: len(content) // 2], "not a video, or damaged or cut short"),
        (lambda content: b"time,x,y\n" * 99, "not a video, or damaged or cut short"),
    ],
)
def test_a_broken_video_gets_one_message(command, tmp_path, damage, message):
    path = write_video(tmp_path / "bad.mp4", NOISE[:5])
    path.write_bytes(damage(path.read_bytes()))
    code, out, error = command("poses", path, "--out", tmp_path / "poses.jsonl")
    assert (code, out, error.count("\n"), error.count("bad.mp4")) == (2, "", 1, 1) and message in error
    assert list(tmp_path.iterdir()) == [path]


def test_a_playlist_opens_no_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        segment = f"http://127.0.0.1:{server.getsockname()[1]}/0.ts"
        (tmp_path / "a.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{segment}\n#EXT-X-ENDLIST\n")
        with pytest.raises(InputError):
            pictures(tmp_path / "a.m3u8")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_slow_reader_gets_the_newest_frames_with_their_own_times(camera):
    source, seen = open_source(camera.url), []
    with contextlib.closing(source.pictures):
        assert next(source.pictures).time == 0
        for _ in range(3):
            time.sleep(0.3)
            newest = camera.sent
            picture = next(source.pictures)
            assert level(picture) > newest - 8
            seen.append((picture.time, level(picture)))
    assert source.is_live
    for (before, low), (after, high) in pairwise(seen):
        assert high - low > 5 and after - before == pytest.approx((high - low) / camera.FPS, abs=0.05)


@pytest.mark.parametrize(("stalls", "reason"), [(False, ""), (True, "no answer for 1.5 s")])
def test_a_broken_connection_is_made_again_and_reported(camera, caplog, monkeypatch, stalls, reason):
    monkeypatch.setattr(decoding, "TIMEOUT_SECONDS", 1.5)
    camera.frames_a_connection, camera.stalls, times = 50, stalls, []
    with contextlib.closing(open_source(camera.url).pictures) as coming:
        while "reconnected" not in caplog.text:
            times.append(next(coming).time)
        times += [picture.time for picture in islice(coming, 2)]
    assert f"lost rtsp://{camera.address} ({reason}" in caplog.text and "s3cr" not in caplog.text
    assert np.diff(times).min() > 0 and np.diff(times).max() > 0.25  # The break counts as time.


def test_time_goes_on_passing_while_the_camera_is_lost(camera, caplog, monkeypatch):
    def refuse(source):
        raise InputError("refused")

    monkeypatch.setattr("edgegcn.video.live.open_video", refuse)
    camera.frames_a_connection = 50
    with contextlib.closing(open_source(camera.url).pictures) as coming:
        last = next(coming)
        while "lost" not in caplog.text:
            last = next(coming)
        blanks = list(islice(coming, 3))[1:]
    assert [(level(one), one.image.size) for one in blanks] == [(0, (64, 48))] * 2
    assert last.time < blanks[0].time < blanks[1].time - 0.4


def test_the_login_can_come_from_the_environment(camera, monkeypatch):
    with pytest.raises(InputError, match="401"):
        open_source(f"rtsp://{camera.address}/room")
    monkeypatch.setenv(address.LOGIN_VARIABLE, camera.LOGIN)
    with contextlib.closing(open_source(f"rtsp://{camera.address}/room").pictures) as coming:
        assert next(coming).image.size == (64, 48)


@pytest.mark.parametrize("words", [("poses",), ("poses", "extra"), ("data", "info"), ()])
def test_no_error_shows_a_password(command, camera, words):
    code, out, error = command(*words, camera.url.replace("ann", "bob"))
    assert code == 2 and camera.address in error and "s3cr" not in out + error


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://ann:p@ss@door:554/a", "rtsp://door:554"),
        ("rtsp://door/user=ann&password=pass&channel=1", "rtsp://door"),
        ("http://[::1]:80?pwd=pass", "http://[::1]:80"),
        ("rtsp://ann:pa/ss@door/a", "rtsp://..."),
        ("rtsp://door/?password=p@ss", "rtsp://..."),
        ("rtsp://ann:pass", "rtsp://..."),
    ],
)
def test_a_url_is_named_by_its_host_alone(url, shown):
    assert address.safe_name(url) == shown
