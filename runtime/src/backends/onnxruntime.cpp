// The FP32 ONNX model on the CPU, through ONNX Runtime.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <mutex>

#include "backends/cpu.hpp"
#include "backends/onnxruntime_api.hpp"
#include "backends/shared_library.hpp"
#include "failure.hpp"

namespace edgegcn::detail {
namespace {

// Larger runs fall out of the processor's cache, and are slower for each clip.
constexpr size_t kPosesARun = 128;
constexpr const char *kInput = "keypoints", *kOutput = "logits";
// Microsoft's builds report usage unless this is set before they start. It is set as this library loads, since
// changing the environment is not safe once the program has threads.
[[maybe_unused]] const int kWithoutTelemetry = setenv("ORT_DISABLE_TELEMETRY", "1", /*overwrite=*/0);

using Owned = std::unique_ptr<void, void (*)(ort::Handle)>;

class Library {
 public:
  explicit Library(const char* file) {
    require_every_core();
    const ort::ApiBase* base = SharedLibrary("ONNX Runtime", file).find<const ort::ApiBase*()>("OrtGetApiBase")();
    software = concat("ONNX Runtime ", base->version());
    table_ = base->table(ort::API_VERSION);
    if (!table_) throw Unavailable(concat(software, " is older than 1.", int{ort::API_VERSION}));
  }

  template <typename Entry, typename... Arguments>
  void call(Arguments... arguments) const {
    const Owned status(function<Entry>()(arguments...), function<ort::ReleaseStatus>());
    if (status) fail(EDGEGCN_BACKEND_ERROR, software, " failed: ", function<ort::GetErrorMessage>()(status.get()));
  }

  // Calls a function whose last parameter is the object that it creates.
  template <typename Create, typename Release, typename... Arguments>
  Owned make(Arguments... arguments) const {
    ort::Handle made = nullptr;
    call<Create>(arguments..., &made);
    return {made, function<Release>()};
  }

  std::string software;

 private:
  // On Arm, ONNX Runtime aborts the whole process as it loads if a core is switched off.
  static void require_every_core() {
#ifdef __aarch64__
    std::string online, present;
    std::ifstream("/sys/devices/system/cpu/online") >> online;
    std::ifstream("/sys/devices/system/cpu/present") >> present;
    if (online == present || online.empty() || present.empty()) return;
    fail(EDGEGCN_BACKEND_ERROR, "ONNX Runtime aborts while some CPU cores are switched off (", online, " of ", present,
         " are on); on a Jetson, choose a power mode that uses every core, with nvpmodel");
#endif
  }

  template <typename Entry>
  typename Entry::Function* function() const {
    return reinterpret_cast<typename Entry::Function*>(table_[Entry::position]);
  }

  void* const* table_;
};

// The first library that loads serves the whole process.
const Library& library(const Options& options) {
  static const Library loaded(options.onnxruntime_library ? options.onnxruntime_library : EDGEGCN_ONNXRUNTIME_LIBRARY);
  return loaded;
}

class OnnxRuntimeBackend : public CpuBackend {
 public:
  OnnxRuntimeBackend(const Bundle& bundle, const Options& options)
      : CpuBackend(bundle, options), ort_(library(options)) {
    ort_.call<ort::DisableTelemetryEvents>(environment_.get());
    software = ort_.software;
    clips_a_run = std::max<size_t>(1, kPosesARun / format.frames);
    std::string model = bundle.folder.read(file);
    try {
      if (runs_shared) shared_ = open(model, options.threads);
      if (!runs_shared) alone_ = open(model, 1);
    } catch (const Failure& failure) {
      fail(failure.status, bundle.folder.path_of(file), " cannot be loaded: ", failure.what());
    }
    if (runs_shared && runs_alone) unopened_ = std::move(model);
  }

 private:
  // A second session doubles the memory and the time to load, so it waits for the first batch.
  ort::Handle alone() {
    const std::lock_guard lock(opening_);
    if (!alone_) alone_ = open(unopened_, 1);
    std::string().swap(unopened_);
    return alone_.get();
  }

  Owned open(const std::string& model, int thread_count) const {
    const Owned settings = ort_.make<ort::CreateSessionOptions, ort::ReleaseSessionOptions>();
    ort_.call<ort::SetIntraOpNumThreads>(settings.get(), thread_count);
    // Idle threads must not keep spinning after a run, when another stage or the pose estimator needs the cores.
    ort_.call<ort::AddSessionConfigEntry>(settings.get(), "session.force_spinning_stop", "1");
    // Its errors reach the caller as ours, so it need not print them.
    ort_.call<ort::SetSessionLogSeverityLevel>(settings.get(), ort::LOGGING_LEVEL_FATAL);
    return ort_.make<ort::CreateSessionFromArray, ort::ReleaseSession>(environment_.get(), model.data(), model.size(),
                                                                       settings.get());
  }

  Owned tensor(std::vector<float>& values, std::initializer_list<size_t> lengths) const {
    const std::vector<int64_t> shape(lengths.begin(), lengths.end());
    return ort_.make<ort::CreateTensorWithDataAsOrtValue, ort::ReleaseValue>(
        cpu_.get(), values.data(), values.size() * sizeof(float), shape.data(), shape.size(), ort::ELEMENT_TYPE_FLOAT);
  }

  // ONNX Runtime writes into our logits, and refuses a model whose output has another shape or type.
  void run_part(const Batch& batch, bool shared) override {
    const size_t clips = batch.clips.size();
    std::vector<float> keypoints(clips * batch.persons * format.person_floats()), logits(clips * classes);
    gather(batch, keypoints.data());
    const Owned input = tensor(keypoints, {clips, batch.persons, format.frames, format.joints, format.channels()});
    const Owned output = tensor(logits, {clips, classes});
    ort::Handle inputs[] = {input.get()}, outputs[] = {output.get()};
    ort_.call<ort::Run>(shared ? shared_.get() : alone(), nullptr, &kInput, inputs, 1, &kOutput, 1, outputs);
    scatter(batch, logits.data());
  }

  const Library& ort_;
  const Owned environment_ = ort_.make<ort::CreateEnv, ort::ReleaseEnv>(ort::LOGGING_LEVEL_ERROR, "edgegcn");
  const Owned cpu_ = ort_.make<ort::CreateCpuMemoryInfo, ort::ReleaseMemoryInfo>(ort::ARENA, 0);
  Owned shared_{nullptr, nullptr}, alone_{nullptr, nullptr};
  std::mutex opening_;
  std::string unopened_;  // The model, until `alone_` is made from it.
};

}  // namespace

const std::string& load_onnxruntime(const Options& options) { return library(options).software; }

std::unique_ptr<Backend> open_onnxruntime(const Bundle& bundle, const Options& options) {
  return std::make_unique<OnnxRuntimeBackend>(bundle, options);
}

}  // namespace edgegcn::detail
