#include "backends/cuda_session.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "failure.hpp"

namespace edgegcn::detail::cuda {
namespace {

using Graph = std::unique_ptr<void, int (*)(Handle)>;

// Calls an entry point whose first parameter is its result.
template <typename Result, typename... Parameters, typename... Arguments>
Result get(const Entry<Result*, Parameters...>& entry, Arguments... arguments) {
  Result result{};
  entry(&result, arguments...);
  return result;
}

}  // namespace

Gpu::Gpu(int ordinal) {
  const Driver& cuda = driver();
  try {
    cuda.init(0);
  } catch (const Failure& failure) {
    throw Unavailable(concat("there is no usable CUDA GPU: ", failure.what()));
  }
  if (const int count = get(cuda.device_count); ordinal < 0 || ordinal >= count) {
    throw Unavailable(concat("there is no GPU ", ordinal, ": this machine has ", count));
  }
  handle = get(cuda.device, ordinal);
  char text[256] = {};
  cuda.device_name(text, sizeof text - 1, handle);
  name = text;
  sm = 10 * get(cuda.device_attribute, DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle) +
       get(cuda.device_attribute, DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle);
  shared_bytes = get(cuda.device_attribute, DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, handle);
  integrated = get(cuda.device_attribute, DEVICE_ATTRIBUTE_INTEGRATED, handle);
  const int version = get(cuda.version);
  software = concat("CUDA ", version / 1000, ".", version % 1000 / 10);
}

Session::Current::~Current() {
  Handle popped;
  driver().pop_context.unchecked(&popped);
}

// Delegating, so that the destructor runs if the body throws.
Session::Session(const Gpu& gpu) : Session(gpu, get(driver().retain_context, gpu.handle)) {
  const Current current(*this);
  stream = own(get(driver().create_stream, STREAM_NON_BLOCKING), driver().destroy_stream);
}

Session::~Session() {
  try {
    const Current current(*this);
    std::for_each(releases_.rbegin(), releases_.rend(), [](const auto& release) { release(); });
  } catch (const std::exception&) {
    // The driver has shut down before us, as it may while the process exits, and has freed it all.
  }
  driver().release_context.unchecked(gpu.handle);
}

Pointer Session::allocate(size_t bytes) {
  allocated_bytes += bytes;
  return own(get(driver().allocate, std::max<size_t>(bytes, 1)), driver().free);
}

Pointer Session::upload(const std::string& bytes) {
  const Pointer pointer = allocate(bytes.size());
  driver().copy_in(pointer, bytes.data(), bytes.size(), stream);
  wait();
  return pointer;
}

float* Session::pinned(size_t floats) {
  const unsigned flags = gpu.integrated ? MEMHOSTALLOC_DEVICEMAP : 0;
  void* memory = own(get(driver().allocate_pinned, floats * sizeof(float), flags), driver().free_pinned);
  return static_cast<float*>(std::memset(memory, 0, floats * sizeof(float)));
}

Pointer Session::mapped(float* pinned) const { return get(driver().map_pinned, pinned, 0); }

void Session::wait(bool spin) const {
  if (!spin) return driver().synchronise_stream(stream);
  int status;
  do {
    status = driver().query_stream.unchecked(stream);
  } while (status == ERROR_NOT_READY);
  if (status) fail_call(driver().query_stream.name, status);
}

Handle Session::event() { return own(get(driver().create_event, EVENT_DISABLE_TIMING), driver().destroy_event); }

Handle Session::load_kernel(const std::string& image, const std::string& name, unsigned shared_bytes) {
  const Handle module = own(get(driver().load_module, image.c_str()), driver().unload_module);
  const Handle function = get(driver().function, module, name.c_str());
  driver().set_function_attribute(function, FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes);
  return function;
}

Handle Session::build_graph(const std::function<void(Queue&)>& work) {
  const Graph graph(get(driver().create_graph, 0), driver().destroy_graph.unchecked);
  GraphQueue queue(graph.get(), context_);
  work(queue);
  return own(get(driver().instantiate_graph, graph.get(), 0), driver().destroy_executable);
}

Handle Session::record_graph(const std::function<void(Queue&)>& work) {
  const Driver& cuda = driver();
  Handle graph = nullptr;
  cuda.begin_capture(stream, STREAM_CAPTURE_MODE_THREAD_LOCAL);
  try {
    StreamQueue queue(stream);
    work(queue);
  } catch (...) {
    if (!cuda.end_capture.unchecked(stream, &graph)) cuda.destroy_graph.unchecked(graph);
    throw;
  }
  cuda.end_capture(stream, &graph);
  const Graph recorded(graph, cuda.destroy_graph.unchecked);
  return own(get(cuda.instantiate_graph, graph, 0), cuda.destroy_executable);
}

}  // namespace edgegcn::detail::cuda
