// An FP16 TensorRT engine behind our feature kernel, in one CUDA graph. For TensorRT 10.3 and later.
#include <NvInfer.h>
#include <NvOnnxParser.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "backends/graphed.hpp"
#include "backends/loaded_plan.hpp"
#include "backends/cache.hpp"
#include "bundle/crc32.hpp"
#include "failure.hpp"

static_assert(NV_TENSORRT_MAJOR * 100 + NV_TENSORRT_MINOR >= 1003,
              "edgegcn needs TensorRT 10.3 or later: upgrade it, or configure with -DEDGEGCN_WITH_TENSORRT=OFF");

namespace edgegcn::detail {
namespace {

using namespace nvinfer1;

constexpr char kOutput[] = "logits";

// Keeps TensorRT's latest error, for the message of the call that it made fail.
class Logger : public ILogger {
 public:
  void log(Severity severity, const char* message) noexcept override {
    if (severity > Severity::kERROR) return;
    const std::lock_guard lock(mutex_);
    std::snprintf(latest_, sizeof latest_, ": %s", message);
  }

  std::string take_latest() {
    const std::lock_guard lock(mutex_);
    const std::string latest = latest_;
    latest_[0] = '\0';
    return latest;
  }

 private:
  std::mutex mutex_;
  char latest_[1024] = "";
};

// Never destroyed: TensorRT keeps the first logger that it is given, for the whole process.
Logger& logger() {
  static Logger* const forever = new Logger;
  return *forever;
}

void require(bool succeeded, const char* action) {
  if (!succeeded) fail(EDGEGCN_BACKEND_ERROR, "TensorRT could not ", action, logger().take_latest());
}

template <typename Object>
std::unique_ptr<Object> owned(Object* object, const char* action) {
  require(object, action);
  return std::unique_ptr<Object>(object);
}

class Progress : public IProgressMonitor {
 public:
  explicit Progress(const Options& options) : options_(options) {}

  void phaseStart(const char*, const char*, int32_t) noexcept override {}
  void phaseFinish(const char*) noexcept override {}
  bool stepComplete(const char* phase, int32_t) noexcept override try {
    const std::lock_guard lock(mutex_);
    ++steps_;
    if (const auto now = std::chrono::steady_clock::now(); now >= next_report_) {
      next_report_ = now + std::chrono::seconds(5);
      options_.say(EDGEGCN_LOG_INFO, concat("building: step ", steps_, " (", phase, ")"));
    }
    return true;
  } catch (...) {
    return false;
  }

 private:
  const Options& options_;
  std::mutex mutex_;
  size_t steps_ = 0;
  std::chrono::steady_clock::time_point next_report_;
};

Dims with_batch(Dims shape, size_t clips, size_t persons) {
  require(shape.nbDims > 2, "find an input of [clips, persons, ...]");
  shape.d[0] = static_cast<int64_t>(clips);
  shape.d[1] = static_cast<int64_t>(persons);
  return shape;
}

// A strongly typed engine for 1 to `engine_batch` clips of any number of persons, tuned for a single clip.
std::string build_engine(const Bundle& bundle, const std::string& graph, const Options& options) {
  const std::string onnx = bundle.folder.read(graph);
  Progress progress(options);
  const auto builder = owned(createInferBuilder(logger()), "create a builder");
#if NV_TENSORRT_MAJOR < 11
  const uint32_t flags = 1U << static_cast<uint32_t>(NetworkDefinitionCreationFlag::kSTRONGLY_TYPED);
#else
  const uint32_t flags = 0;  // Every network is strongly typed.
#endif
  const auto network = owned(builder->createNetworkV2(flags), "create a network");
  const auto parser = owned(nvonnxparser::createParser(*network, logger()), "create a parser");
  require(parser->parse(onnx.data(), onnx.size()) && network->getNbInputs() == 1, "read the ONNX graph");
  const ITensor& input = *network->getInput(0);
  IOptimizationProfile* const profile = builder->createOptimizationProfile();  // The builder owns it.
  const auto bound = [&](OptProfileSelector which, size_t clips, size_t persons) {
    return profile->setDimensions(input.getName(), which, with_batch(input.getDimensions(), clips, persons));
  };
  const auto config = owned(builder->createBuilderConfig(), "create a configuration");
  require(profile && bound(OptProfileSelector::kMIN, 1, 1) && bound(OptProfileSelector::kOPT, 1, bundle.clip.persons) &&
              bound(OptProfileSelector::kMAX, bundle.engine_batch, bundle.clip.persons) &&
              config->addOptimizationProfile(profile) >= 0,
          "take the batch profile");
  config->setProgressMonitor(&progress);
  const auto built = owned(builder->buildSerializedNetwork(*network, *config), "build an engine");
  return {static_cast<const char*>(built->data()), built->size()};
}

// Declared in the order that TensorRT needs them to outlive one another.
struct Engine {
  // From the bundle, from the cache, or by building it: the first that TensorRT does not refuse as stale.
  Engine(const Bundle& bundle, const std::string& graph, const cuda::Gpu& gpu, const Options& options) {
    // As Python names it, with or without the build number.
    const std::string release =
        concat("tensorrt ", getInferLibMajorVersion(), ".", getInferLibMinorVersion(), ".", getInferLibPatchVersion());
    library = concat(release, ".", getInferLibBuildVersion());
    for (const Artifact& artifact : bundle.find("tensorrt", "engine")) {
      const bool same_library = artifact.library == release || artifact.library == library;
      if (same_library && artifact.sm == gpu.sm && artifact.source == graph &&
          load(bundle.folder.read(artifact.file))) {
        return;
      }
    }
    const CacheEntry cached("engines",
                            concat(bundle.folder.fingerprint(), graph, "\n", bundle.engine_batch, "\n", library, "\n",
                                   gpu.name, "\n", gpu.sm));
    if (const auto stored = cached.read(); stored && load(*stored)) return;
    options.say(EDGEGCN_LOG_WARNING,
                concat("building a TensorRT engine for ", gpu.name, "; this happens once, and can take minutes"));
    const std::string built = build_engine(bundle, graph, options);
    require(load(built), "load the engine that it built");
    if (!cached.write(built)) {
      options.say(EDGEGCN_LOG_WARNING, "the engine will be built again at the next load, since it cannot be cached");
    }
  }

  bool load(const std::string& serialised) {
    logger().take_latest();
    crc = crc32(serialised);
    loaded.reset(runtime->deserializeCudaEngine(serialised.data(), serialised.size()));
    return loaded != nullptr;
  }

  std::string library;
  uint32_t crc = 0;
  std::unique_ptr<IRuntime> runtime = owned(createInferRuntime(logger()), "create a runtime");
  std::unique_ptr<ICudaEngine> loaded;
  // A recorded graph depends on its context's state, so each shape has a context. They share one workspace.
  std::map<std::pair<size_t, size_t>, std::unique_ptr<IExecutionContext>> contexts;
};

class TensorRtBackend : public GraphedBackend {
 public:
  TensorRtBackend(const Bundle& bundle, const cuda::Gpu& gpu, const std::optional<Choice>& choice, size_t max_batch,
                  const Options& options)
      : GraphedBackend(bundle, gpu, max_batch),
        input_{"keypoints", DataType::kFLOAT, format.person_floats(), device_keypoints} {
    const cuda::Session::Current current(session);
    if (choice) {
      require(!choice->plan.scratch.empty(), "find the feature kernel's output");
      features_.emplace(session, bundle, *choice, max_batch * format.persons);
      input_ = {"features", DataType::kHALF, choice->plan.scratch[0] / sizeof(uint16_t), features_->scratch[0]};
    }
    auto engine =
        std::make_shared<Engine>(bundle, bundle.file_of("tensorrt", choice ? "trunk" : "graph"), gpu, options);
    workspace_bytes_ = engine->loaded->getDeviceMemorySizeV2();
    workspace_ = session.allocate(workspace_bytes_);
    // With the engine's checksum, so that a rebuilt engine is checked afresh.
    software = concat(engine->library, ", ", gpu.software, ", engine ", engine->crc);
    engine_ = engine.get();
    // It must end in the context, after the graphs and before the workspace.
    session.on_close([engine]() mutable { engine.reset(); });
  }

 private:
  struct Tensor {
    const char* name;
    DataType type;
    size_t row_values;  // What its buffer has room for, for each person or clip.
    cuda::Pointer buffer;
  };

  void bind(IExecutionContext& context, const Tensor& tensor, size_t rows) const {
    const Dims shape = context.getTensorShape(tensor.name);
    double values = shape.nbDims > 0;
    for (int axis = 0; axis < shape.nbDims; ++axis) values *= static_cast<double>(shape.d[axis]);
    if (values != static_cast<double>(rows * tensor.row_values) ||
        engine_->loaded->getTensorDataType(tensor.name) != tensor.type) {
      fail(EDGEGCN_BACKEND_ERROR, "the engine's ", tensor.name, " do not have the size and type that the bundle gives");
    }
    require(context.setTensorAddress(tensor.name, reinterpret_cast<void*>(tensor.buffer)), "bind a tensor");
  }

  void prepare(size_t clips, size_t persons) override {
    auto& kept = engine_->contexts[{clips, persons}];
    if (!kept) {
      auto context = owned(engine_->loaded->createExecutionContext(ExecutionContextAllocationStrategy::kUSER_MANAGED),
                           "create an execution context");
      context->setDeviceMemoryV2(reinterpret_cast<void*>(workspace_), workspace_bytes_);
      const Dims shape = with_batch(engine_->loaded->getTensorShape(input_.name), clips, persons);
      require(context->setInputShape(input_.name, shape), "take the batch's shape");
      bind(*context, input_, clips * persons);
      bind(*context, {kOutput, DataType::kFLOAT, classes, device_logits}, clips);
      kept = std::move(context);
    }
    // A context's first run does set-up work that cannot be recorded.
    launch(clips, persons);
    cuda::driver().synchronise_stream(session.stream);
  }

  void launch(size_t clips, size_t persons) override {
    if (features_) features_->launch(clips, persons, device_keypoints, device_logits);
    require(engine_->contexts.at({clips, persons})->enqueueV3(static_cast<cudaStream_t>(session.stream)),
            "run the engine");
  }

  Tensor input_;
  std::optional<LoadedPlan> features_;
  Engine* engine_;  // The session owns it.
  cuda::Pointer workspace_;
  int64_t workspace_bytes_;
};

}  // namespace

std::unique_ptr<Backend> open_tensorrt(const Bundle& bundle, const Options& options) {
  const cuda::Gpu gpu(options.device);
  size_t max_batch = std::min<size_t>(options.max_batch ? options.max_batch : SIZE_MAX, bundle.engine_batch);
  std::optional<Choice> choice;
  try {
    choice = choose_plan(bundle, "tensorrt", gpu);
    max_batch = std::min(max_batch, choice->most_clips(bundle.clip.persons));
  } catch (const Unavailable&) {
    // No feature kernel runs on this GPU, so the engine computes the features itself.
  }
  return std::make_unique<TensorRtBackend>(bundle, gpu, choice, max_batch, options);
}

}  // namespace edgegcn::detail
