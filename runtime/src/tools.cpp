// The C interface of edgegcn_tools.h.
#include <algorithm>
#include <chrono>
#include <cmath>

#include "backends/cuda_session.hpp"
#include "backends/self_check.hpp"
#include "c_boundary.hpp"
#include "edgegcn_tools.h"

using namespace edgegcn::detail;

namespace {

ClipFormat read_format(const edgegcn_format* given) {
  const edgegcn_format& format = *required(given, "format");
  const std::string fit = format.fit ? format.fit : kFitNames.begin()[0];
  const auto found = std::find(kFitNames.begin(), kFitNames.end(), fit);
  if (found == kFitNames.end()) fail(EDGEGCN_INPUT_ERROR, "unknown fit '", fit, "'");
  return {required(format.layout, "layout"),
          format.persons,
          format.frames,
          format.joints,
          format.dimensions,
          format.has_confidence != 0,
          static_cast<Fit>(found - kFitNames.begin())};
}

std::vector<FittedClip> read_fitted(const edgegcn_clip* clips, size_t count, const ClipFormat& format) {
  std::vector<FittedClip> fitted;
  for (const edgegcn_clip* clip = clips; clip != clips + count; ++clip) {
    if (clip->persons < 1 || clip->persons > format.persons || clip->frames != format.frames ||
        clip->joints != format.joints || clip->channels != format.channels()) {
      fail(EDGEGCN_INPUT_ERROR, "expected clips that are fitted to the model");
    }
    fitted.push_back({required(clip->keypoints, "keypoints"), clip->persons});
  }
  return fitted;
}

}  // namespace

edgegcn_status edgegcn_check_clip(const edgegcn_format* format, const edgegcn_clip* clip, float* cleaned) {
  return guarded([&] {
    std::vector<float> storage;
    const float* keypoints = check_clip(*required(clip, "clip"), read_format(format), storage);
    if (!any_nonzero(keypoints, clip->persons * clip->frames * clip->joints * clip->channels)) {
      fail(EDGEGCN_INPUT_ERROR, kNobody);
    }
    if (format->has_confidence) std::copy(storage.begin(), storage.end(), required(cleaned, "cleaned"));
  });
}

edgegcn_status edgegcn_fit_clip(const edgegcn_format* format, const edgegcn_clip* clip, float* fitted,
                                size_t* persons) {
  return guarded([&] {
    const ClipFormat wanted = read_format(format);
    if (!wanted.person_floats()) fail(EDGEGCN_INPUT_ERROR, "expected a format with frames and joints");
    const std::vector<float> values = fit_clip(*required(clip, "clip"), wanted);
    std::copy(values.begin(), values.end(), required(fitted, "fitted"));
    *required(persons, "persons") = values.size() / wanted.person_floats();
  });
}

edgegcn_status edgegcn_interpolate(const edgegcn_clip* clip, const double* positions, size_t count, float* poses) {
  return guarded([&] {
    if (!required(clip, "clip")->frames) fail(EDGEGCN_INPUT_ERROR, "expected at least one frame");
    const ClipFormat format{"", clip->persons, clip->frames, clip->joints, clip->channels, false, Fit::resample};
    const size_t last = clip->frames - 1, floats = format.pose_floats();
    for (size_t person = 0; person < clip->persons; ++person) {
      const float* frames = required(clip->keypoints, "keypoints") + person * format.person_floats();
      for (size_t step = 0; step < count; ++step, poses += floats) {
        const double position = std::fmin(std::fmax(required(positions, "positions")[step], 0), double(last));
        const auto before = static_cast<size_t>(position);
        blend(frames + before * floats, frames + std::min(before + 1, last) * floats,
              static_cast<float>(position - double(before)), format, required(poses, "poses"));
      }
    }
  });
}

edgegcn_status edgegcn_restore_roots(const edgegcn_format* format, const size_t* parents, size_t root, float* poses,
                                     size_t count) {
  return guarded([&] {
    if (root >= required(format, "format")->joints) fail(EDGEGCN_INPUT_ERROR, "there is no joint ", root);
    restore_roots(required(poses, "poses"), count, read_format(format), required(parents, "parents"), root);
  });
}

edgegcn_status edgegcn_prepare(const edgegcn_recognizer* recognizer, float* poses, size_t count) {
  return guarded([&] { required(recognizer, "recognizer")->guard().prepare(required(poses, "poses"), count); });
}

edgegcn_status edgegcn_judge(const edgegcn_recognizer* recognizer, const edgegcn_clip* fitted, size_t count,
                             size_t first, const char** doubts) {
  return guarded([&] {
    const ClipFormat& format = required(recognizer, "recognizer")->format();
    std::vector<Verdict> verdicts;
    for (const FittedClip& clip : read_fitted(required(fitted, "fitted"), count, format)) {
      verdicts.push_back(recognizer->guard().judge(clip));
    }
    recognizer->report(verdicts, first);
    for (size_t index = 0; index < count; ++index) required(doubts, "doubts")[index] = verdicts[index].doubt();
  });
}

edgegcn_status edgegcn_measure(const edgegcn_recognizer* recognizer, const float* poses, size_t count,
                               double* measures) {
  return guarded([&] {
    const Manifest& manifest = required(recognizer, "recognizer")->manifest;
    if (!manifest.expectations) fail(EDGEGCN_INPUT_ERROR, "the manifest has no expectations to measure against");
    for (size_t index = 0; index < count; ++index) {
      const float* pose = required(poses, "poses") + index * manifest.clip.pose_floats();
      const Measures found = manifest.expectations->measure(pose, manifest.clip);
      const double row[] = {found.size, found.shape_error, found.upright, found.handedness};
      measures = std::copy(std::begin(row), std::end(row), required(measures, "measures"));
    }
  });
}

edgegcn_status edgegcn_logits(const edgegcn_recognizer* recognizer, const edgegcn_clip* fitted, size_t count,
                              float* logits) {
  return guarded([&] {
    const auto clips = read_fitted(required(fitted, "fitted"), count, required(recognizer, "recognizer")->format());
    recognizer->backend()->exact_logits(clips, required(logits, "logits"));
  });
}

double edgegcn_tolerance(const char* precision, double largest_logit) {
  return tolerance(precision ? precision : "FP32", largest_logit);
}

edgegcn_status edgegcn_cpu_library(const char* backend, const edgegcn_options* options, const char** software) {
  return guarded([&] {
    const Options given{options ? *options : edgegcn_options{}};
    const bool openvino = required(backend, "backend") == std::string("openvino");
    *required(software, "software") = (openvino ? load_openvino(given) : load_onnxruntime(given)).c_str();
  });
}

edgegcn_status edgegcn_gpu_describe(int device, edgegcn_gpu* gpu) {
  return guarded([&] {
    const cuda::Gpu found(device);
    *required(gpu, "gpu") = {"", "", found.sm, found.shared_bytes};
    found.name.copy(gpu->name, sizeof gpu->name - 1);
    found.software.copy(gpu->driver, sizeof gpu->driver - 1);
  });
}

edgegcn_status edgegcn_gpu_attribute(int device, int attribute, int* value) {
  return guarded([&] {
    const cuda::Gpu gpu(device);
    cuda::driver().device_attribute(required(value, "value"), attribute, gpu.handle);
  });
}

edgegcn_status edgegcn_gpu_copy_seconds(int device, size_t bytes, double* seconds) {
  return guarded([&] {
    constexpr int kTrials = 10;
    cuda::Session session{cuda::Gpu(device)};
    const cuda::Session::Current current(session);
    const cuda::Pointer source = session.allocate(bytes), target = session.allocate(bytes);
    *required(seconds, "seconds") = INFINITY;
    for (int trial = 0; trial < kTrials; ++trial) {
      const auto start = std::chrono::steady_clock::now();
      cuda::driver().copy_on_device(target, source, bytes, session.stream);
      session.wait();
      *seconds = std::min(*seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  });
}
