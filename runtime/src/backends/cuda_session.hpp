// A GPU, and the owner of all that is made on it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backends/cuda_queue.hpp"

namespace edgegcn::detail::cuda {

// What a GPU is. Making one takes no memory on it.
struct Gpu {
  explicit Gpu(int ordinal);

  int handle, sm;
  unsigned shared_bytes;
  bool integrated;  // Whether it shares the CPU's memory, as on a Jetson.
  std::string name, software;
};

// One stream in a GPU's primary context, and everything made for it. Use it while a `Current` lives.
class Session {
 public:
  // Leaves the calling thread's own context as it was.
  struct Current {
    explicit Current(const Session& session) { driver().push_context(session.context_); }
    Current(const Current&) = delete;
    ~Current();
  };

  explicit Session(const Gpu& gpu);
  Session(const Session&) = delete;
  ~Session();

  // Runs in the context, latest first, when the session ends. It must not throw.
  void on_close(std::function<void()> release) { releases_.push_back(std::move(release)); }

  Pointer allocate(size_t bytes);
  Pointer upload(const std::string& bytes);
  // Page-locked host memory, zeroed. On an integrated GPU, `mapped` gives the address at which kernels can use it.
  float* pinned(size_t floats);
  Pointer mapped(float* pinned) const;
  Handle event();
  Handle load_kernel(const std::string& image, const std::string& name, unsigned shared_bytes);
  // These two turn what `work` queues into a CUDA graph that is ready to launch. Building adds its nodes one by one.
  // Recording also catches another library's work on the stream, but fails if any thread synchronises the device.
  Handle build_graph(const std::function<void(Queue&)>& work);
  Handle record_graph(const std::function<void(Queue&)>& work);
  // Until the stream's work is done. With `spin`, it polls.
  void wait(bool spin = false) const;

  const Gpu gpu;
  Handle stream = nullptr;
  size_t allocated_bytes = 0;

 private:
  Session(const Gpu& gpu, Handle context) : gpu(gpu), context_(context) {}

  template <typename Resource>
  Resource own(Resource resource, const Entry<Resource>& release) {
    on_close([resource, &release] { release.unchecked(resource); });
    return resource;
  }

  Handle context_;
  std::vector<std::function<void()>> releases_;
};

}  // namespace edgegcn::detail::cuda
