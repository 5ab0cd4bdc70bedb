// A test double with the little of TensorRT's interface that we call. Each call goes to ../bridge.py.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cuda_runtime_api.h"

#define NV_TENSORRT_MAJOR 10
#define NV_TENSORRT_MINOR 3
#define NV_TENSORRT_VERSION 100300

namespace nvinfer1 {

using Send = int64_t(const char* method, int64_t id, int64_t, int64_t, int64_t);

enum class DataType { kFLOAT, kHALF };
enum class OptProfileSelector { kMIN, kOPT, kMAX };
enum class NetworkDefinitionCreationFlag { kSTRONGLY_TYPED = 1 };
enum class ExecutionContextAllocationStrategy { kUSER_MANAGED = 2 };

struct Dims {
  int64_t nbDims, d[8];
};

struct ILogger {
  enum class Severity { kINTERNAL_ERROR, kERROR };
  virtual void log(Severity, const char*) noexcept = 0;
};

struct IProgressMonitor {
  virtual void phaseStart(const char*, const char*, int32_t) noexcept = 0;
  virtual bool stepComplete(const char*, int32_t) noexcept = 0;
  virtual void phaseFinish(const char*) noexcept = 0;
};

// Stands for the Python object `id`.
struct Object {
  ~Object() {
    if (id) call("delete");
  }

  template <typename A = int, typename B = int, typename C = int>
  int64_t call(const char* method, A a = 0, B b = 0, C c = 0) const {
    return send(method, id, (int64_t)a, (int64_t)b, (int64_t)c);
  }

  template <typename Made, typename... Arguments>
  Made* make(const char* method, Arguments... arguments) const {
    const int64_t made = call(method, arguments...);
    Made* object = made ? new Made : nullptr;
    if (object) object->send = send, object->id = made;
    return object;
  }

  Dims shape(const char* method, const char* name) const {
    Dims dims{};
    call(method, name, &dims);
    return dims;
  }

  Send* send = nullptr;
  int64_t id = 0;
};

struct ITensor : Object {
  const char* getName() const { return reinterpret_cast<const char*>(call("input_name")); }
  Dims getDimensions() const { return shape("input_shape", ""); }
};

struct INetworkDefinition : ITensor {
  int32_t getNbInputs() const { return 1; }
  ITensor* getInput(int32_t) { return this; }
};

struct IOptimizationProfile : Object {
  bool setDimensions(const char* name, OptProfileSelector which, const Dims& dims) {
    return call("bound", name, which, &dims);
  }
};

struct IBuilderConfig : Object {
  int32_t addOptimizationProfile(const IOptimizationProfile* profile) { return call("add_profile", profile->id); }
  void setProgressMonitor(IProgressMonitor* chosen) { monitor = chosen; }

  IProgressMonitor* monitor = nullptr;
};

struct IHostMemory : Object {
  void* data() const { return reinterpret_cast<void*>(call("data")); }
  size_t size() const { return call("size"); }
};

struct IBuilder : Object {
  INetworkDefinition* createNetworkV2(uint32_t flags) { return make<INetworkDefinition>("create_network", flags); }
  IBuilderConfig* createBuilderConfig() { return make<IBuilderConfig>("create_config"); }
  IOptimizationProfile* createOptimizationProfile() {
    profile.send = send;
    profile.id = call("create_profile");
    return &profile;
  }
  IHostMemory* buildSerializedNetwork(INetworkDefinition& network, IBuilderConfig& config) {
    return config.monitor->stepComplete("Tuning", 0) ? make<IHostMemory>("build", network.id, config.id) : nullptr;
  }

  IOptimizationProfile profile;
};

struct IExecutionContext : Object {
  void setDeviceMemoryV2(void* memory, int64_t size) { call("set_memory", memory, size); }
  bool setInputShape(const char* name, const Dims& dims) { return call("set_shape", name, &dims); }
  Dims getTensorShape(const char* name) const { return shape("context_shape", name); }
  bool setTensorAddress(const char* name, void* address) { return call("set_address", name, address); }
  bool enqueueV3(cudaStream_t stream) { return call("enqueue", stream); }
};

struct ICudaEngine : Object {
  int64_t getDeviceMemorySizeV2() const { return call("workspace"); }
  Dims getTensorShape(const char* name) const { return shape("engine_shape", name); }
  DataType getTensorDataType(const char* name) const { return DataType(call("is_half", name)); }
  IExecutionContext* createExecutionContext(ExecutionContextAllocationStrategy) {
    return make<IExecutionContext>("create_context");
  }
};

struct IRuntime : Object {
  ICudaEngine* deserializeCudaEngine(const void* blob, size_t size) { return make<ICudaEngine>("load", blob, size); }
};

}  // namespace nvinfer1
