// Where GPU work goes: onto a stream, or into a CUDA graph that is being built.
#pragma once

#include "backends/cuda_driver.hpp"

namespace edgegcn::detail::cuda {

// Each piece of work starts when the one before it has finished.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual void copy_in(Pointer to, const void* from, size_t bytes) = 0;
  virtual void copy_out(void* to, Pointer from, size_t bytes) = 0;
  virtual void launch(const KernelLaunch& kernel) = 0;
};

class StreamQueue : public Queue {
 public:
  explicit StreamQueue(Handle stream) : stream_(stream) {}

  void copy_in(Pointer to, const void* from, size_t bytes) override { driver().copy_in(to, from, bytes, stream_); }
  void copy_out(void* to, Pointer from, size_t bytes) override { driver().copy_out(to, from, bytes, stream_); }
  void launch(const KernelLaunch& kernel) override {
    driver().launch(kernel.function, kernel.grid[0], kernel.grid[1], kernel.grid[2], kernel.block[0], kernel.block[1],
                    kernel.block[2], kernel.shared_bytes, stream_, kernel.arguments, nullptr);
  }

 private:
  Handle stream_;
};

class GraphQueue : public Queue {
 public:
  GraphQueue(Handle graph, Handle context) : graph_(graph), context_(context) {}

  void copy_in(Pointer to, const void* from, size_t bytes) override { copy(on_host(from), on_device(to), bytes); }
  void copy_out(void* to, Pointer from, size_t bytes) override { copy(on_device(from), on_host(to), bytes); }
  void launch(const KernelLaunch& kernel) override { add(driver().add_kernel_node, &kernel); }

 private:
  static CopyEnd on_host(const void* address) { return {{}, MEMORYTYPE_HOST, address, 0, {}, 0, 0}; }
  static CopyEnd on_device(Pointer pointer) { return {{}, MEMORYTYPE_DEVICE, nullptr, pointer, {}, 0, 0}; }

  void copy(const CopyEnd& from, const CopyEnd& to, size_t bytes) {
    const Copy row{from, to, bytes, 1, 1};
    add(driver().add_copy_node, &row, context_);
  }

  template <typename Add, typename... Arguments>
  void add(const Add& add_node, Arguments... arguments) {
    const Handle previous = last_;
    add_node(&last_, graph_, previous ? &previous : nullptr, previous ? 1 : 0, arguments...);
  }

  Handle graph_, context_, last_ = nullptr;
};

}  // namespace edgegcn::detail::cuda
