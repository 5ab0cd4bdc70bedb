// An FP16 TensorRT engine behind our feature kernel, in one CUDA graph. The calls into TensorRT itself are made by
// nvinfer.cpp, or by the program's own edgegcn_tensorrt.
#include <algorithm>
#include <optional>

#include "backends/cache.hpp"
#include "backends/graphed.hpp"
#include "backends/loaded_plan.hpp"
#include "bundle/crc32.hpp"
#include "c_boundary.hpp"

namespace edgegcn::detail {
namespace {

// "tensorrt 10.3.0.26" becomes "tensorrt 10.3.0", since some packages leave the build number out.
std::string without_build_number(const std::string& library) {
  return std::count(library.begin(), library.end(), '.') > 2 ? library.substr(0, library.rfind('.')) : library;
}

// Graphs are recorded for batches of 1, 2, 3, 4, 6, 9, 13 and so on. Any other is padded to the next of them.
size_t next_batch(size_t clips) { return clips + std::max<size_t>(1, clips / 2); }

class TensorRtBackend : public GraphedBackend {
 public:
  TensorRtBackend(const Bundle& bundle, const cuda::Gpu& gpu, const std::optional<Choice>& choice, size_t max_batch,
                  const Options& options, const edgegcn_tensorrt& calls, const std::string& library)
      : GraphedBackend(bundle, gpu, max_batch, options), calls_(calls) {
    const cuda::Session::Current current(session);
    Input input{"keypoints", format.person_floats() * sizeof(float), device_keypoints};
    if (choice) {
      if (choice->plan.scratch.empty()) fail(EDGEGCN_BACKEND_ERROR, "the feature kernel has no output");
      features_.emplace(session, bundle.folder, *choice, max_batch * format.persons);
      input = {"features", choice->plan.scratch[0], features_->scratch[0]};
    }
    // The session releases things latest first, so the graphs end before the engine that they run.
    session.on_close([calls, engine = engine_] {
      if (*engine) calls.unload(calls.context, *engine);
    });
    find_engine(bundle, bundle.file_of("tensorrt", choice ? "trunk" : "graph"), library, options);
    // With the engine's checksum, so that a rebuilt engine is checked afresh.
    software = concat(library, ", ", gpu.software, ", engine ", checksum_);
    workspace_ = session.allocate(workspace_bytes_);
    // Recording fails if another thread synchronises the device meanwhile, so none of it is left until later.
    for (size_t clips = 0; clips < max_batch;) {
      clips = padded(clips + 1);
      for (size_t persons = 1; persons <= format.persons; ++persons) prepare(input, clips, persons);
    }
    device_bytes = session.allocated_bytes;
  }

 private:
  struct Input {
    const char* name;
    size_t bytes_a_person;
    cuda::Pointer buffer;
  };

  // From the bundle, from the cache, or by building it: the first that TensorRT does not refuse as stale.
  void find_engine(const Bundle& bundle, const std::string& graph, const std::string& library, const Options& options) {
    const cuda::Gpu& gpu = session.gpu;
    for (const Artifact& artifact : bundle.find("tensorrt", "engine")) {
      const bool fits = without_build_number(artifact.library) == library && artifact.sm == gpu.sm;
      if (fits && artifact.source == graph && load(bundle.folder.read(artifact.file))) return;
    }
    const CacheEntry cached("engines", concat(bundle.folder.fingerprint(), graph, "\n", bundle.engine_batch, "\n",
                                              library, "\n", gpu.name, "\n", gpu.sm));
    if (const auto stored = cached.read(); stored && load(*stored)) return;
    options.say(EDGEGCN_LOG_WARNING,
                concat("building a TensorRT engine for ", gpu.name, "; this happens once, and can take minutes"));
    const std::string onnx = bundle.folder.read(graph);
    const void* serialised = nullptr;
    size_t bytes = 0;
    check_callback(calls_.build(calls_.context, onnx.data(), onnx.size(), bundle.engine_batch, format.persons,
                                &serialised, &bytes));
    const std::string built(static_cast<const char*>(serialised), bytes);
    if (!load(built)) fail(EDGEGCN_BACKEND_ERROR, library, " cannot load the engine that it built for ", gpu.name);
    if (!cached.write(built)) {
      options.say(EDGEGCN_LOG_WARNING, "the engine will be built again at the next load, since it cannot be cached");
    }
  }

  bool load(const std::string& serialised) {
    checksum_ = crc32(serialised);
    check_callback(calls_.load(calls_.context, serialised.data(), serialised.size(), engine_.get(), &workspace_bytes_));
    return *engine_;
  }

  // A recorded graph depends on its execution context's state, so each shape has one. They share the workspace.
  void prepare(const Input& input, size_t clips, size_t persons) {
    const auto address = [](cuda::Pointer pointer) { return reinterpret_cast<void*>(pointer); };
    void *from = address(input.buffer), *to = address(device_logits);
    edgegcn_binding binding{input.name, clips, persons, from, to, address(workspace_), workspace_bytes_, 0, 0};
    check_callback(calls_.bind(calls_.context, *engine_, &binding, &executions_[{clips, persons}]));
    const bool input_fits = binding.input_bytes == clips * persons * input.bytes_a_person;
    if (!input_fits || binding.logit_bytes != clips * classes * sizeof(float)) {
      fail(EDGEGCN_BACKEND_ERROR, "the engine's ", input_fits ? "logits" : input.name,
           " do not have the size and type that the bundle gives");
    }
    // The first run does set-up work that cannot be recorded.
    cuda::StreamQueue queue(session.stream);
    launch(queue, clips, persons);
    session.wait();
    record_graphs(clips, persons);
  }

  size_t padded(size_t clips) const override {
    size_t size = 1;
    while (size < clips) size = next_batch(size);
    return std::min(size, max_batch);
  }

  // `queue` is always the session's stream.
  void launch(cuda::Queue& queue, size_t clips, size_t persons) override {
    if (features_) features_->launch(queue, clips, persons, device_keypoints, device_logits);
    check_callback(calls_.enqueue(calls_.context, executions_.at({clips, persons}), session.stream));
  }

  const edgegcn_tensorrt calls_;
  std::optional<LoadedPlan> features_;
  const std::shared_ptr<void*> engine_ = std::make_shared<void*>();  // Shared with the session, which unloads it.
  std::map<std::pair<size_t, size_t>, void*> executions_;
  cuda::Pointer workspace_;
  size_t workspace_bytes_ = 0;
  uint32_t checksum_ = 0;
};

}  // namespace

#ifndef EDGEGCN_WITH_TENSORRT
edgegcn_tensorrt nvinfer_calls(const Options&) {
  throw Unavailable("libedgegcn was built without it (see docs/cpp.md)");
}
#endif

std::unique_ptr<Backend> open_tensorrt(const Bundle& bundle, const Options& options) {
  const edgegcn_tensorrt calls = options.tensorrt ? *options.tensorrt : nvinfer_calls(options);
  const cuda::Gpu gpu(options.device);
  const char* library = "";
  check_callback(calls.open(calls.context, gpu.sm, &library));
  size_t max_batch = std::min<size_t>(options.max_batch ? options.max_batch : SIZE_MAX, bundle.engine_batch);
  std::optional<Choice> choice;
  try {
    choice = choose_plan(bundle, "tensorrt", gpu);
    max_batch = std::min(max_batch, choice->most_clips(bundle.clip.persons));
  } catch (const Unavailable&) {
    // No feature kernel runs on this GPU, so the engine computes the features itself.
  }
  return std::make_unique<TensorRtBackend>(bundle, gpu, choice, max_batch, options, calls,
                                           without_build_number(library));
}

}  // namespace edgegcn::detail
