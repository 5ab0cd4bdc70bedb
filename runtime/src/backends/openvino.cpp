// The ONNX model on the CPU, through OpenVINO's C library. Unlike its Python package, that reports no usage.
#include <algorithm>
#include <cstring>
#include <map>

#include "backends/cpu.hpp"
#include "backends/openvino_api.hpp"
#include "failure.hpp"

namespace edgegcn::detail {
namespace {

using Owned = std::unique_ptr<void, void (*)(ov::Handle)>;

struct Library : ov::Api {
  explicit Library(const char* file) : Api{{"OpenVINO", file}} {
    ov::Version found{};
    check(version(&found));
    software = "OpenVINO " + std::string(found.build, std::strcspn(found.build, "-"));
    free_version(&found);
  }

  void check(ov::Status status) const {
    if (!status) return;
    const std::unique_ptr<const char, void (*)(const char*)> text(last_error(), free_text);
    std::string message = text ? text.get() : concat("status ", status);
    std::replace(message.begin(), message.end(), '\n', ' ');
    fail(EDGEGCN_BACKEND_ERROR, software, " failed: ", message);
  }

  // Calls a function whose last parameter is the object that it creates.
  template <typename Create, typename... Arguments>
  Owned make(Create create, void (*release)(ov::Handle), Arguments... arguments) const {
    ov::Handle made = nullptr;
    check(create(arguments..., &made));
    return {made, release};
  }

  std::string software;
};

// The first library that loads serves the whole process.
const Library& library(const Options& options) {
  if (options.openvino_library && !*options.openvino_library) throw Unavailable("OpenVINO is switched off");
  static const Library loaded(options.openvino_library ? options.openvino_library : EDGEGCN_OPENVINO_LIBRARY);
  return loaded;
}

// OpenVINO is fastest on fixed shapes, and gains nothing from a batch. So the model is compiled for one clip, once
// for each number of persons and for each thread that runs at the same time. Each copy is made when first needed.
class OpenVinoBackend : public CpuBackend {
 public:
  OpenVinoBackend(const Bundle& bundle, const Options& options, bool bf16)
      : CpuBackend(bundle, options), ov_(library(options)), onnx_(bundle.folder.read(file)) {
    software = ov_.software;
    if (bf16) precision = "BF16";
    if (bf16 && !has_bf16()) throw Unavailable("this CPU has no BF16");
    try {
      pools_[{1, runs_shared}].idle.push_back(compile(1, runs_shared));
      pools_[{1, runs_shared}].size = 1;
    } catch (const Failure& failure) {
      fail(failure.status, bundle.folder.path_of(file), " cannot be loaded; if an earlier release wrote it, export ",
           "its model.safetensors again (", failure.what(), ")");
    }
  }

 private:
  struct Runner {
    Owned compiled, request;
  };

  struct Pool {
    std::vector<Runner> idle;
    size_t size = 0;  // With those that are in use.
  };

  bool has_bf16() const {
    char* capabilities = nullptr;
    ov_.check(ov_.property(core_.get(), "CPU", "OPTIMIZATION_CAPABILITIES", &capabilities));
    const bool found = std::strstr(capabilities, "BF16");
    ov_.free_text(capabilities);
    return found;
  }

  Runner compile(size_t persons, bool shared) const {
    const Owned model = ov_.make(ov_.read, ov_.free_model, core_.get(), onnx_.data(), onnx_.size(), nullptr);
    std::vector<ov::Range> shape;
    for (const int64_t length : {size_t{1}, persons, format.frames, format.joints, format.channels()}) {
      shape.push_back({length, length});
    }
    ov_.check(ov_.reshape(model.get(), {{5, 5}, shape.data()}));
    // Left to itself, it would choose a low precision, and pin threads to cores that the pose estimator needs.
    ov::Handle made = nullptr;
    ov_.check(ov_.compile(core_.get(), model.get(), "CPU", 8, &made,                           //
                          "INFERENCE_PRECISION_HINT", precision == "BF16" ? "bf16" : "f32",    //
                          "INFERENCE_NUM_THREADS", as_text(shared ? threads : 1).c_str(),      //
                          "NUM_STREAMS", "1", "ENABLE_CPU_PINNING", "NO"));
    Owned compiled(made, ov_.free_compiled);
    return {std::move(compiled), ov_.make(ov_.create_request, ov_.free_request, made)};
  }

  // The data of a request's input or output, which must have this many values.
  float* values(ov::Status (*get)(ov::Handle, ov::Handle*), const Runner& runner, size_t count) const {
    const Owned tensor = ov_.make(get, ov_.free_tensor, runner.request.get());
    size_t bytes = 0;
    void* data = nullptr;
    ov_.check(ov_.tensor_bytes(tensor.get(), &bytes));
    if (bytes != count * sizeof(float)) fail(EDGEGCN_BACKEND_ERROR, "the ONNX model does not fit the manifest");
    ov_.check(ov_.tensor_data(tensor.get(), &data));
    return static_cast<float*>(data);
  }

  void run_part(const Batch& part, bool shared) override {
    std::unique_lock lock(mutex_);
    Pool& pool = pools_[{part.persons, shared}];
    returned_.wait(lock, [&] { return !pool.idle.empty() || pool.size < (shared ? 1 : threads); });
    Runner runner{{nullptr, nullptr}, {nullptr, nullptr}};
    if (pool.idle.empty()) {
      ++pool.size;
    } else {
      runner = std::move(pool.idle.back());
      pool.idle.pop_back();
    }
    lock.unlock();
    try {
      if (!runner.request) runner = compile(part.persons, shared);
      gather(part, values(ov_.input, runner, part.persons * format.person_floats()));
      ov_.check(ov_.infer(runner.request.get()));
      scatter(part, values(ov_.output, runner, classes));
    } catch (...) {
      lock.lock();
      --pool.size;
      returned_.notify_all();
      throw;
    }
    lock.lock();
    pool.idle.push_back(std::move(runner));
    returned_.notify_all();
  }

  const Library& ov_;
  const std::string onnx_;
  const Owned core_ = ov_.make(ov_.create_core, ov_.free_core);
  std::mutex mutex_;
  std::condition_variable returned_;
  std::map<std::pair<size_t, bool>, Pool> pools_;  // By the number of persons, and whether threads share a clip.
};

}  // namespace

const std::string& load_openvino(const Options& options) { return library(options).software; }

std::unique_ptr<Backend> open_openvino(const Bundle& bundle, const Options& options) {
  return std::make_unique<OpenVinoBackend>(bundle, options, false);
}

std::unique_ptr<Backend> open_openvino_bf16(const Bundle& bundle, const Options& options) {
  return std::make_unique<OpenVinoBackend>(bundle, options, true);
}

}  // namespace edgegcn::detail
