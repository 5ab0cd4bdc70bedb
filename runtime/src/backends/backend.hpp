// The contract that every back end keeps.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bundle/bundle.hpp"
#include "edgegcn_plugins.h"

namespace edgegcn::detail {

struct Options : edgegcn_options {
  void say(edgegcn_log_level level, const std::string& message) const;

  size_t stages = 1;  // How many back ends share the default amount of GPU memory.
};

// See edgegcn_description.
struct BackendFacts {
  std::string name, device, software, precision = "FP32";
  size_t device_bytes = 0;
  int plan_sm = 0;
};

// Fitted clips in, logits out. Safe to call from several threads.
class Backend : public BackendFacts {
 public:
  explicit Backend(const Manifest& manifest) : format(manifest.clip), classes(manifest.labels.size()) {}
  Backend(const Backend&) = delete;
  virtual ~Backend() = default;

  // Writes [clips, classes]. Clips are grouped by their number of persons, so that no empty slot is computed.
  void logits(const std::vector<FittedClip>& clips, float* out);
  // Without early exit: what is compared with the FP32 model.
  virtual void exact_logits(const std::vector<FittedClip>& clips, float* out) { logits(clips, out); }
  // See edgegcn_enqueue.
  virtual void enqueue(const float* fitted, size_t count, size_t persons, float* logits, void* stream);
  virtual double streams_a_clip() const { return 0; }

  const ClipFormat format;
  const size_t classes;

 protected:
  // One to `max_batch` clips with the same number of persons, and where each one's logits go.
  struct Batch {
    // Up to `most` of its clips, from `start` on.
    Batch part(size_t start, size_t most) const;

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
using Opener = std::function<std::unique_ptr<Backend>(const Bundle&, const Options&)>;

std::unique_ptr<Backend> open_fused(const Bundle& bundle, const Options& options);
std::unique_ptr<Backend> open_tensorrt(const Bundle& bundle, const Options& options);
std::unique_ptr<Backend> open_onnxruntime(const Bundle& bundle, const Options& options);
std::unique_ptr<Backend> open_openvino(const Bundle& bundle, const Options& options);
std::unique_ptr<Backend> open_openvino_bf16(const Bundle& bundle, const Options& options);
std::unique_ptr<Backend> open_plugin(const edgegcn_plugin& plugin, const Bundle& bundle);
std::unique_ptr<Backend> open_network(const Manifest& manifest, const edgegcn_network& network);
// Early exit: opens each of the bundle's stages with `open`.
std::unique_ptr<Backend> open_cascade(const Opener& open, const Bundle& bundle, const Options& options);

// Each loads a library, and returns its name and version.
const std::string& load_onnxruntime(const Options& options);
const std::string& load_openvino(const Options& options);
// The system's TensorRT. `options` must live until the engine is built.
edgegcn_tensorrt nvinfer_calls(const Options& options);

}  // namespace edgegcn::detail
