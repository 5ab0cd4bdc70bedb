"""FLOPs, bytes and peaks, against figures worked out by hand."""

import json
from pathlib import Path

import edgegcn
from edgegcn.bench.peaks import Peak, gpu_peak
from edgegcn.bench.roofline import Roofline, recorded_work, roofline
from edgegcn.bench.timing import Timing
from edgegcn.export.fused_plan import launch_work
from edgegcn.export.launches import program_calls
from edgegcn.export.lower import lower
from edgegcn.export.work import program_work
from edgegcn.kernels.architectures import ARCHITECTURES
from edgegcn.runtime.bundle import Bundle
from edgegcn.runtime.gpu import Gpu
from edgegcn.runtime.work import Work
from tests.support.samples import tiny_model


def test_the_work_of_one_block():
    program = lower(tiny_model(widths=(8,), frames=4, streams=("joint",), classes=5))
    rows, work = 4 * 25, program_work(program)
    similarity = 3 * rows * (2 * 3 * 2 + 25 * 2)  # Three subsets, embedded from 3 channels to 2.
    graph, temporal = rows * (3 * 25 * 3 + 3 * 3 * 8 + 3 * 8), rows * 9 * 8 * 8
    assert work.flops == 2 * (similarity + graph + temporal + 8 * 5)
    graphs = 3 * 25 * 25
    assert work.activation_bytes == 4 * (4 * rows * 3 + 2 * graphs + 4 * rows * 8 + 5)
    launched = launch_work(work, program_calls(program, ARCHITECTURES[87].tiles))
    assert launched.activation_bytes == 2 * (7 * rows * 16 + 2 * 3 * 32 * 32) + 4 * 2 * 2 * 5


def test_the_floor_is_the_slower_of_arithmetic_and_memory():
    work, timing = Work(4_000_000, 1000, 3000), Timing(3, 5, 48.0, 50.0, 60.0)
    assert roofline([work], 1, 6, timing, Peak(1e9, 1e6, "")) == Roofline(3, 24e6, 9000, 24, "arithmetic", 0.5)
    assert roofline([work], 1, 6, timing, Peak(1e9, 25e4, "")) == Roofline(3, 24e6, 9000, 36, "memory", 0.75)
    assert roofline([work] * 5, 1.5, 6, timing, Peak(None, 1e6, "")) == Roofline(3, 36e6, 15000, None, None, None)


def test_a_gpus_peaks_come_from_its_driver(fake_gpu):
    peak = gpu_peak(Gpu())
    assert (peak.flops_per_second, peak.bytes_per_second) == (8 * 2048e9, 102.4e9)
    fake_gpu.sm, fake_gpu.attributes[18] = 110, 1
    peak = gpu_peak(Gpu())
    assert peak.flops_per_second is None and "measured copy" in peak.method and fake_gpu.calls["cuMemcpyDtoDAsync"]


def test_the_fused_back_end_has_the_work_of_its_own_plan(fake_gpu, bundle, model, unchecked):
    opened, program = Bundle(fake_gpu.install(bundle)), lower(model)
    with edgegcn.load(bundle, "fused") as recognizer:
        (work,) = recorded_work(opened, recognizer)
    assert work == launch_work(program_work(program), program_calls(program, ARCHITECTURES[87].tiles))


def test_bench_prints_the_roofline_and_draws_it(command, bundle, model, tmp_path):
    work = program_work(lower(model))
    options = ("--backend", "onnxruntime", "--seconds", 0, "--batches", "1,3", "--threads", 1)
    code, out, _ = command("bench", bundle, *options, "--json", "--plot", tmp_path / "chart.SVG")
    (result,) = json.loads(out)["results"]
    assert code == 0 and [line["flops"] for line in result["rooflines"]] == [2 * work.flops, 6 * work.flops]
    assert all(line["share"] > 0 for line in result["rooflines"]) and "on 1 thread" in result["peak"]["method"]
    assert "of the roofline" in (tmp_path / "chart.SVG").read_text()


def test_a_bundle_that_records_no_work_still_benches(command, tmp_path):
    released = Path(__file__).parents[1] / "formats/version-1/bundle"
    code, out, _ = command("bench", released, "--backend", "onnxruntime", "--seconds", 0, "--plot", tmp_path / "a.png")
    assert code == 0 and "p50 ms" in out and "export it again for the roofline" in out
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_an_unknown_picture_format_is_refused_before_any_timing(command):
    code, out, error = command("bench", "missing.bundle", "--plot", "chart.doc")
    assert (code, out) == (2, "") and "unknown picture format 'doc'" in error


def test_a_chart_replaces_no_file_unasked(command, tmp_path):
    (tmp_path / "chart.png").write_text("mine")
    code, _, error = command("bench", "missing.bundle", "--plot", tmp_path / "chart.png")
    assert code == 2 and "--force" in error and (tmp_path / "chart.png").read_text() == "mine"
