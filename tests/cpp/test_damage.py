"""A damaged or forged bundle gets an error, and never a crash or a sanitizer's report."""

import copy
import json
import os
import random
import shutil
import subprocess

import pytest

from edgegcn.errors import EdgeGcnError, StorageError
from edgegcn.storage import CHECKSUMS, MANIFEST
from tests.cpp.builds import HERE, RUNTIME, install, run
from tests.cpp.idle_bundle import forge, write_idle_bundle

PLAN, DELETED = "plan.json", object()
ODD_VALUES = [DELETED, None, True, "", "../x", "a\0b", [], {}, [[]], -1, 0, 1, 17, 0.5, 1e300, 65535, 65536]
ODD_VALUES += [2**31 - 1, 2**31, 2**32 + 1, 2**40, 2**63, 2**64 - 1, 2**64]


@pytest.fixture
def idle(tmp_path):
    write_idle_bundle(tmp_path / "idle")
    return tmp_path / "idle"


def altered(document, path, value):
    document = parent = copy.deepcopy(document)
    for key in path[:-1]:
        parent = parent[key]
    if value is DELETED:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return document


def paths(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (key,)
        yield from ((key, *rest) for rest in paths(child))


def is_refused(probe, bundle):
    try:
        probe.load(bundle)
    except EdgeGcnError:
        return True
    return False


def test_any_file_truncated_altered_or_missing(probe, bundle_copy):
    for path in sorted(path for path in bundle_copy.rglob("*") if path.is_file()):
        whole = path.read_bytes()
        middle = whole.rindex(b"crc32") if path.name == CHECKSUMS else len(whole) // 2
        flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
        for content in (b"", whole[:-1], flipped, None):
            path.unlink() if content is None else path.write_bytes(content)
            with pytest.raises(StorageError, match=path.name):
                probe.load(bundle_copy)
        path.write_bytes(whole)
    probe.load(bundle_copy)


@pytest.mark.parametrize(
    ("name", "path", "value", "message"),
    [
        (MANIFEST, ["version"], 4, "has bundle format 4, but edgegcn .* reads formats up to 3: upgrade"),
        (MANIFEST, ["format"], "edgegcn-dataset", "is not an edgegcn bundle"),
        (MANIFEST, ["clip", "frames"], 7, "keypoints.f32 is damaged: expected 126 FP32 values"),
        (MANIFEST, ["clip", "fit"], "stretch", "clip.fit: expected one of: resample, loop"),
        (MANIFEST, ["labels", 0], DELETED, "logits.f32 is damaged"),
        (MANIFEST, ["artifacts", 0, "file"], "../plan.json", "does not list"),
        (PLAN, ["launches", 0, "kernel"], 1, r"launches\[0\].kernel: expected a position within kernels"),
        (PLAN, ["launches", 0, "arguments", 1, "value"], 32, "within the weights"),
        (PLAN, ["launches", 0, "arguments", 1, "value"], 8, "and aligned"),
        (PLAN, ["launches", 0, "arguments", 2, "value"], 2, "within scratch"),
        (PLAN, ["launches", 0, "arguments"], [{"kind": "null"}] * 65, "0 to 64 items"),
        (PLAN, ["launches", 0, "grid", 2], 0, "from 1 to 65535"),
        (PLAN, ["launches", 0, "grid", 2], 65535, "more blocks than a launch can have"),
        (PLAN, ["scratch", 0], 2**63, "scratch"),
    ],
)
def test_a_forged_value_is_named(probe, idle, name, path, value, message):
    forge(idle, name, altered(json.loads((idle / name).read_bytes()), path, value))
    with pytest.raises(EdgeGcnError, match=message):
        probe.load(idle)


def test_keys_and_back_ends_that_it_does_not_know_are_ignored(probe, idle):
    manifest = json.loads((idle / MANIFEST).read_bytes())
    manifest["artifacts"].append({"backend": "other", "kind": "new", "file": "k.ptx", "more": {}})
    forge(idle, MANIFEST, altered(manifest, ["clip", "more"], [1]) | {"more": None})
    assert not is_refused(probe, idle)


@pytest.mark.parametrize("name", ["../outside", "/outside", "check/../../outside"])
def test_no_path_leads_outside(probe, idle, name):
    checksums = json.loads((idle / CHECKSUMS).read_bytes())
    (idle / CHECKSUMS).write_text(json.dumps(checksums | {name: checksums[PLAN]}))
    with pytest.raises(StorageError, match="leads outside it"):
        probe.load(idle)


@pytest.mark.parametrize("name", [MANIFEST, CHECKSUMS, PLAN, "check"])
def test_no_link_leads_outside(probe, idle, tmp_path, name):
    (idle / name).symlink_to((idle / name).rename(idle / "moved"))
    (tmp_path / "current").symlink_to(idle)
    probe.load(tmp_path / "current")
    (idle / "moved").symlink_to((idle / "moved").rename(tmp_path / "idle too"))
    with pytest.raises(StorageError, match=f"{name}.* is a link that leads outside"):
        probe.load(idle)


def test_a_pipe_deep_nesting_and_a_huge_manifest(probe, idle):
    forge(idle, PLAN, b"[" * 200_000 + b"]" * 200_000)
    with pytest.raises(StorageError, match=r"plan\.json is damaged"):
        probe.load(idle)
    (idle / "k.ptx").unlink()
    os.mkfifo(idle / "k.ptx")
    with pytest.raises(StorageError, match="not a file"):
        probe.load(idle)
    os.truncate(idle / MANIFEST, 1 << 34)
    with pytest.raises(StorageError, match="the limit is"):
        probe.load(idle)


@pytest.mark.parametrize("name", [MANIFEST, PLAN, CHECKSUMS])
def test_every_value_replaced_by_odd_ones_and_bytes_at_random(probe, idle, name):
    whole, seeded = (idle / name).read_bytes(), random.Random(0)
    document = json.loads(whole)
    contents = [json.dumps(altered(document, path, odd)).encode() for path in paths(document) for odd in ODD_VALUES]
    for at in seeded.choices(range(len(whole)), k=100):
        contents.append(whole[:at] + seeded.randbytes(seeded.randrange(3)) + whole[at + seeded.randrange(9) :])
    verdicts = set()
    for content in contents:
        (idle / name).write_bytes(content) if name == CHECKSUMS else forge(idle, name, content)
        verdicts.add(is_refused(probe, idle))
    assert verdicts == {True, False}


@pytest.mark.slow
def test_fuzzing_with_coverage(idle, tmp_path):
    if not shutil.which("clang++"):
        pytest.skip("needs clang++ and libFuzzer")
    sanitize = ["-O1", "-g", "-fsanitize=address,undefined,fuzzer-no-link", "-fno-sanitize-recover=all"]
    settings = {"CMAKE_CXX_COMPILER": "clang++", "CMAKE_BUILD_TYPE": "None", "CMAKE_CXX_FLAGS": " ".join(sanitize)}
    library = install("fuzzing", **settings).library
    sources = (
        HERE / "programs/fuzz_bundle.cpp",
        RUNTIME / "src/bundle/crc32.cpp",
        library,
        f"-Wl,-rpath,{library.parent}",
    )
    includes = f"-I{RUNTIME / 'include'}", f"-I{RUNTIME / 'src'}"
    run("clang++", "-std=c++17", *sanitize, "-fsanitize=fuzzer", *includes, *sources, "-o", tmp_path / "fuzz")
    run("clang", *sanitize, "-fPIC", "-shared", HERE / "programs/idle_driver.c", "-o", tmp_path / "libcuda.so.1")
    (tmp_path / "corpus").mkdir()
    seed = b"\0".join(json.dumps(json.loads((idle / name).read_bytes())).encode() for name in (MANIFEST, PLAN))
    (tmp_path / "corpus/seed").write_bytes(seed)
    # A file where the cache would be, so that every load launches the plan.
    environment = os.environ | {"FUZZ_BUNDLE": idle, "LD_LIBRARY_PATH": tmp_path, "XDG_CACHE_HOME": tmp_path / "fuzz"}
    command = [tmp_path / "fuzz", "corpus", "-seed=1", "-max_total_time=240", "-timeout=10"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, errors="replace")
    print(done.stderr[-4000:])
    assert done.returncode == 0
