// The contract that every back end keeps.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bundle/bundle.hpp"

namespace edgegcn::detail {

struct Options : edgegcn_options {
  void say(edgegcn_log_level level, const std::string& message) const;

  size_t stages = 1;  // How many back ends share the default amount of GPU memory.
};

// [persons, frames, joints, channels], in memory that something else owns.
struct FittedClip {
  const float* keypoints;
  size_t persons;
};

// Fitted clips in, logits out. Safe to call from several threads.
class Backend {
 public:
  explicit Backend(const Bundle& bundle) : format(bundle.clip), classes(bundle.labels.size()) {}
  Backend(const Backend&) = delete;
  virtual ~Backend() = default;

  // Writes [clips, classes]. Clips are grouped by their number of persons, so that no empty slot is computed.
  void logits(const std::vector<FittedClip>& clips, float* out);
  // Without early exit: what is compared with the FP32 model.
  virtual void exact_logits(const std::vector<FittedClip>& clips, float* out) { logits(clips, out); }
  // See edgegcn_enqueue.
  virtual void enqueue(const float* fitted, size_t count, size_t persons, float* logits, void* stream);

  const ClipFormat format;
  const size_t classes;
  const char* name = "";
  std::string device, software;
  bool half = false;  // Whether it computes in FP16.

 protected:
  // One to `max_batch` clips with the same number of persons, and where each one's logits go.
  struct Batch {
    size_t persons;
    std::vector<const float*> clips;
    std::vector<float*> rows;
  };

  virtual void run(const Batch& batch) = 0;
  void gather(const Batch& batch, float* keypoints) const;
  void scatter(const Batch& batch, const float* logits) const;

  size_t max_batch = 1;
};

// Opens a back end without checking its results.
using Opener = std::unique_ptr<Backend>(const Bundle&, const Options&);
Opener open_fused, open_tensorrt, open_onnxruntime;
// Early exit: opens each of the bundle's stages with `open`.
std::unique_ptr<Backend> open_cascade(Opener* open, const Bundle& bundle, const Options& options);

}  // namespace edgegcn::detail
