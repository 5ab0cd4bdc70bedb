// The calls into TensorRT 10.3 or later, for C and C++ programs. It needs the headers, and links nothing.
#include <NvInfer.h>
#include <NvOnnxParser.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "backends/shared_library.hpp"
#include "c_boundary.hpp"

static_assert(NV_TENSORRT_MAJOR * 100 + NV_TENSORRT_MINOR >= 1003,
              "edgegcn needs TensorRT 10.3 or later: upgrade it, or configure with -DEDGEGCN_WITH_TENSORRT=OFF");

namespace edgegcn::detail {
namespace {

using namespace nvinfer1;

constexpr char kOutput[] = "logits";

// An interface is only good for the major version whose headers declared it.
SharedLibrary open_library(const char* name) { return {"TensorRT", concat("lib", name, ".so.", NV_TENSORRT_MAJOR)}; }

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

// What the headers' inline createInferBuilder and createInferRuntime do.
template <typename Object>
std::unique_ptr<Object> create(const char* factory) {
  void* made = open_library("nvinfer").find<void*(void*, int32_t)>(factory)(&logger(), NV_TENSORRT_VERSION);
  return owned(static_cast<Object*>(made), "start");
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

// A strongly typed engine for 1 to `most_clips` clips of 1 to `slots` persons, tuned for a single clip.
std::string build_engine(const void* onnx, size_t bytes, size_t most_clips, size_t slots, const Options& options) {
  Progress progress(options);
  const auto builder = create<IBuilder>("createInferBuilder_INTERNAL");
#if NV_TENSORRT_MAJOR < 11
  const uint32_t flags = 1U << static_cast<uint32_t>(NetworkDefinitionCreationFlag::kSTRONGLY_TYPED);
#else
  const uint32_t flags = 0;  // Every network is strongly typed.
#endif
  const auto network = owned(builder->createNetworkV2(flags), "create a network");
  const auto create_parser = open_library("nvonnxparser").find<void*(void*, void*, int)>("createNvOnnxParser_INTERNAL");
  void* made = create_parser(network.get(), &logger(), NV_ONNX_PARSER_VERSION);
  const auto parser = owned(static_cast<nvonnxparser::IParser*>(made), "create a parser");
  require(parser->parse(onnx, bytes) && network->getNbInputs() == 1, "read the ONNX graph");
  const ITensor& input = *network->getInput(0);
  IOptimizationProfile* const profile = builder->createOptimizationProfile();  // The builder owns it.
  const auto bound = [&](OptProfileSelector which, size_t clips, size_t persons) {
    return profile->setDimensions(input.getName(), which, with_batch(input.getDimensions(), clips, persons));
  };
  const auto config = owned(builder->createBuilderConfig(), "create a configuration");
  require(profile && bound(OptProfileSelector::kMIN, 1, 1) && bound(OptProfileSelector::kOPT, 1, slots) &&
              bound(OptProfileSelector::kMAX, most_clips, slots) && config->addOptimizationProfile(profile) >= 0,
          "take the batch profile");
  config->setProgressMonitor(&progress);
  const auto built = owned(builder->buildSerializedNetwork(*network, *config), "build an engine");
  return {static_cast<const char*>(built->data()), built->size()};
}

// Declared in the order that TensorRT needs them to outlive one another.
struct Engine {
  std::unique_ptr<IRuntime> runtime = create<IRuntime>("createInferRuntime_INTERNAL");
  std::unique_ptr<ICudaEngine> loaded;
  std::vector<std::unique_ptr<IExecutionContext>> contexts;
};

// 0 for a type that no bundle uses.
size_t tensor_bytes(const Engine& engine, const IExecutionContext& context, const char* name) {
  const DataType type = engine.loaded->getTensorDataType(name);
  const Dims shape = context.getTensorShape(name);
  size_t bytes = type == DataType::kFLOAT ? 4 : type == DataType::kHALF ? 2 : 0;
  for (int axis = 0; axis < shape.nbDims; ++axis) bytes *= static_cast<size_t>(shape.d[axis]);
  return bytes;
}

thread_local std::string built;

edgegcn_status open(void*, int, const char** library) {
  return guarded([&] {
    const auto part = [](const char* name) { return open_library("nvinfer").find<int32_t()>(name)(); };
    thread_local std::string name;
    name = concat("tensorrt ", part("getInferLibMajorVersion"), ".", part("getInferLibMinorVersion"), ".",
                  part("getInferLibPatchVersion"));
    *library = name.c_str();
  });
}

edgegcn_status build(void* options, const void* onnx, size_t onnx_bytes, size_t clips, size_t persons,
                     const void** serialised, size_t* bytes) {
  return guarded([&] {
    built = build_engine(onnx, onnx_bytes, clips, persons, *static_cast<const Options*>(options));
    *serialised = built.data();
    *bytes = built.size();
  });
}

edgegcn_status load(void*, const void* serialised, size_t bytes, void** handle, size_t* workspace_bytes) {
  return guarded([&] {
    auto engine = std::make_unique<Engine>();
    engine->loaded.reset(engine->runtime->deserializeCudaEngine(serialised, bytes));
    std::string().swap(built);
    logger().take_latest();  // A stale engine is no error.
    if (!engine->loaded) return;
    *workspace_bytes = engine->loaded->getDeviceMemorySizeV2();
    *handle = engine.release();
  });
}

edgegcn_status bind(void*, void* handle, edgegcn_binding* binding, void** execution) {
  return guarded([&] {
    Engine& engine = *static_cast<Engine*>(handle);
    IExecutionContext& context = *engine.contexts.emplace_back(
        owned(engine.loaded->createExecutionContext(ExecutionContextAllocationStrategy::kUSER_MANAGED),
              "create an execution context"));
    context.setDeviceMemoryV2(binding->workspace, static_cast<int64_t>(binding->workspace_bytes));
    const char* input = binding->input_name;
    const Dims shape = with_batch(engine.loaded->getTensorShape(input), binding->clips, binding->persons);
    require(context.setInputShape(input, shape), "take the batch's shape");
    require(context.setTensorAddress(input, binding->input) && context.setTensorAddress(kOutput, binding->logits),
            "bind a tensor");
    binding->input_bytes = tensor_bytes(engine, context, input);
    binding->logit_bytes = tensor_bytes(engine, context, kOutput);
    *execution = &context;
  });
}

edgegcn_status enqueue(void*, void* execution, void* stream) {
  return guarded([&] {
    require(static_cast<IExecutionContext*>(execution)->enqueueV3(static_cast<cudaStream_t>(stream)), "run the engine");
  });
}

edgegcn_status unload(void*, void* engine) {
  return guarded([&] { delete static_cast<Engine*>(engine); });
}

}  // namespace

edgegcn_tensorrt nvinfer_calls(const Options& options) {
  return {const_cast<Options*>(&options), open, build, load, bind, enqueue, unload};
}

}  // namespace edgegcn::detail
