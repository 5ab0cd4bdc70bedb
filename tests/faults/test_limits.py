"""Input past a limit is refused before the memory for it is taken, and input at the limit is read."""

import json
import os
import pickle
import tracemalloc

import numpy as np
import pytest

import edgegcn
from edgegcn import records
from edgegcn.data.clip_file import find_clips
from edgegcn.data.labels import number_labels
from edgegcn.data.readers.text import MAX_FILE_BYTES
from edgegcn.errors import InputError
from tests.data import writers
from tests.data.writers import people, read

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


def sparse_array(*shape):
    return lambda path: np.lib.format.open_memmap(path, "w+", np.int8, shape)


def array_header(path):
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (1 << 40, 25, 3)})


def sparse_file(path):
    path.touch()
    os.truncate(path, MAX_FILE_BYTES + 1)


def doubled(depth):
    return [doubled(depth - 1)] * 2 if depth else []


PAST_A_LIMIT = {
    "size.csv": (sparse_file, "the limit is 1,073,741,824"),
    "size.json": (sparse_file, "the limit is 1,073,741,824"),
    "size.skeleton": (sparse_file, "the limit is 1,073,741,824"),
    "size.npy": (sparse_array(1 << 20, 1024, 2), "the limit is 1,073,741,824"),
    "frames.npy": (sparse_array(1_000_001, 25, 3), "1,000,001 frames; the limit is 1,000,000"),
    "persons.npy": (sparse_array(257, 10_000, 25, 3), "257 persons; the limit is 256"),
    "batch.npy": (sparse_array(1, 3, 1_000_001, 25, 1), "1,000,001 frames"),
    "wide batch.npy": (sparse_array(1, 3, 1000, 1 << 19, 1), "the limit is 1,073,741,824"),
    "header.npy": (array_header, "expected a whole .npy"),
    "frames.skeleton": (b"1000001\n0\n", "1,000,001 frames"),
    "persons.skeleton": (b"1\n257\n", "257 persons"),
    "lines.csv": (lambda path: path.write_bytes(b"\n" * 10_000_001), "10,000,001 lines; the limit is 10,000,000"),
    "columns.csv": (b"1," * 10_000 + b"1", "limit of 10,000 columns"),
    "digits.csv": (b"x" + b"1" * 9000 + b",y1\n1,2\n" + b"1" * 99_000 + b"x,2\n3,4", "expected"),
    "nested.json": (b"[" * 100_000, "expected JSON"),
    "crowd.json": (lambda path: writers.alphapose(path, np.ones((257, 1, 17, 3))), "257 persons"),
    "hollow.pkl": (pickle.dumps([{"keypoint": np.empty((256, 1_000_000, 0, 3))}]), "the clip is empty"),
    "memo.pkl": (b"\x80\x02]r\xff\xff\xff\x0f.", "expected PYSKL's"),
    "bytes.pkl": (b"\x80\x05\x8e" + (1 << 31).to_bytes(8, "little"), "claims 2,147,483,648 bytes"),
    "bytearray.pkl": (b"\x80\x05\x96" + (1 << 31).to_bytes(8, "little"), "claims 2,147,483,648 bytes"),
    "shared.pkl": (pickle.dumps([{"keypoint": None, "frame_dir": doubled(24)}]), "expected `keypoint`"),
    "aliases.yaml": (ALIASES.encode(), "limit of 100,000 values"),
    "size.yaml": (sparse_file, "limit of 262,144 bytes"),
    "nested.yaml": (b"- " * 2000, "not valid YAML"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_in_little_memory(tmp_path, name):
    (content, message), path = PAST_A_LIMIT[name], tmp_path / name
    path.write_bytes(content) if isinstance(content, bytes) else content(path)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"{name}.*{message}"):
            records.read_yaml(path) if path.suffix == ".yaml" else read(path, "coco-17", 2, True)
        assert tracemalloc.get_traced_memory()[1] < 40e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("write", [writers.mmpose, lambda path, clip: np.savetxt(path, clip.reshape(-1, 51))])
def test_frames_in_text_are_limited_too(tmp_path, monkeypatch, write):
    for module in ("recording", "readers.delimited"):
        monkeypatch.setattr(f"edgegcn.data.{module}.MAX_CLIP_FRAMES", 5)
    path = tmp_path / ("a.json" if write is writers.mmpose else "a.txt")
    write(path, people(1, 5, 17, 2, True))
    assert read(path, "coco-17", 2, True).shape[1] == 5
    write(path, people(1, 6, 17, 2, True))
    with pytest.raises(InputError, match="6 frames; the limit is 5"):
        read(path, "coco-17", 2, True)


def test_classes_are_limited():
    assert len(number_labels(list(map(str, range(10_000))))[0]) == 10_000
    with pytest.raises(InputError, match="10,001 classes; the limit is 10,000"):
        number_labels(list(map(str, range(10_001))))


def crowd(count):
    return people(1, 1)[0] + np.float32(10) * np.arange(count, dtype=np.float32)[:, None, None]


def test_a_crowd_at_the_limit_is_linked():
    linker = edgegcn.Linker()
    assert linker.link(0, crowd(256))[::-1] == linker.link(1, crowd(256)[::-1] + 0.2)
    with pytest.raises(InputError, match="257 persons; the limit is 256"):
        linker.link(2, crowd(257))


def test_a_stream_goes_on_after_a_crowd_past_the_limit(command, bundle, tmp_path):
    frames = [{"people": [{"keypoints": pose.tolist()} for pose in crowd(count)]} for count in (1, 257, 1)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, frames)))
    code, _, error = command("stream", bundle, tmp_path / "a.jsonl")
    assert code == 0 and "line 2: 257 people have no id; the limit is 256" in error


def test_a_link_back_up_does_not_multiply_the_clips(tmp_path):
    writers.npy(tmp_path / "clips/fall/a.npy", people())
    (tmp_path / "clips/sit").symlink_to(writers.npy(tmp_path / "elsewhere/b.npy", people()).parent)
    assert len(find_clips([tmp_path / "clips"])) == 2
    (tmp_path / "clips/fall/all").symlink_to("..")
    with pytest.raises(InputError, match="all is a link back"):
        find_clips([tmp_path / "clips/fall"])
