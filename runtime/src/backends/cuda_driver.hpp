// The CUDA driver's entry points as of CUDA 12.0, found at run time. Building needs no CUDA header.
#pragma once

#include <cstddef>
#include <cstdint>

namespace edgegcn::detail::cuda {

using Handle = void*;
using Pointer = uint64_t;  // To device memory.

// Each is named as in cuda.h, less its prefix.
enum Constant {
  DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
  DEVICE_ATTRIBUTE_INTEGRATED = 18,
  DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
  ERROR_NOT_READY = 600,
  EVENT_DISABLE_TIMING = 2,
  FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
  MEMHOSTALLOC_DEVICEMAP = 2,
  MEMORYTYPE_DEVICE = 2,
  MEMORYTYPE_HOST = 1,
  STREAM_CAPTURE_MODE_THREAD_LOCAL = 1,
  STREAM_CAPTURE_STATUS_NONE = 0,
  STREAM_NON_BLOCKING = 1,
};

// CUDA_KERNEL_NODE_PARAMS
struct KernelLaunch {
  Handle function;
  unsigned grid[3], block[3], shared_bytes;
  void** arguments;
  Handle unused[3];
};

// The source or the destination in a CUDA_MEMCPY3D.
struct CopyEnd {
  size_t offsets[4];
  int memory_type;
  const void* host;
  Pointer device;
  Handle unused[2];
  size_t pitch, height;
};

// CUDA_MEMCPY3D
struct Copy {
  CopyEnd source, destination;
  size_t bytes, height, depth;
};

void* find_entry(const char* name);
[[noreturn]] void fail_call(const char* name, int status);

// Calling one throws if it fails. `unchecked` is for cleaning up.
template <typename... Parameters>
struct Entry {
  explicit Entry(const char* name)
      : name(name), unchecked(reinterpret_cast<int (*)(Parameters...)>(find_entry(name))) {}

  void operator()(Parameters... arguments) const {
    if (const int status = unchecked(arguments...)) fail_call(name, status);
  }

  const char* name;
  int (*unchecked)(Parameters...);
};

struct Driver {
  Entry<unsigned> init{"cuInit"};
  Entry<int, const char**> error_name{"cuGetErrorName"};
  Entry<int*> version{"cuDriverGetVersion"};
  Entry<int*> device_count{"cuDeviceGetCount"};
  Entry<int*, int> device{"cuDeviceGet"};
  Entry<char*, int, int> device_name{"cuDeviceGetName"};
  Entry<int*, int, int> device_attribute{"cuDeviceGetAttribute"};

  Entry<Handle*, int> retain_context{"cuDevicePrimaryCtxRetain"};
  Entry<int> release_context{"cuDevicePrimaryCtxRelease"};
  Entry<Handle> push_context{"cuCtxPushCurrent"};
  Entry<Handle*> pop_context{"cuCtxPopCurrent"};

  Entry<Handle*, unsigned> create_stream{"cuStreamCreate"};
  Entry<Handle> destroy_stream{"cuStreamDestroy"};
  Entry<Handle> synchronise_stream{"cuStreamSynchronize"};
  Entry<Handle> query_stream{"cuStreamQuery"};
  Entry<Handle*, unsigned> create_event{"cuEventCreate"};
  Entry<Handle> destroy_event{"cuEventDestroy"};
  Entry<Handle, Handle> record_event{"cuEventRecord"};
  Entry<Handle> synchronise_event{"cuEventSynchronize"};
  Entry<Handle, Handle, unsigned> wait_for_event{"cuStreamWaitEvent"};

  Entry<Pointer*, size_t> allocate{"cuMemAlloc"};
  Entry<Pointer> free{"cuMemFree"};
  Entry<void**, size_t, unsigned> allocate_pinned{"cuMemHostAlloc"};
  Entry<Pointer*, void*, unsigned> map_pinned{"cuMemHostGetDevicePointer"};
  Entry<void*> free_pinned{"cuMemFreeHost"};
  Entry<Pointer, const void*, size_t, Handle> copy_in{"cuMemcpyHtoDAsync"};
  Entry<void*, Pointer, size_t, Handle> copy_out{"cuMemcpyDtoHAsync"};
  Entry<Pointer, Pointer, size_t, Handle> copy_on_device{"cuMemcpyDtoDAsync"};

  Entry<Handle*, const void*> load_module{"cuModuleLoadData"};
  Entry<Handle> unload_module{"cuModuleUnload"};
  Entry<Handle*, Handle, const char*> function{"cuModuleGetFunction"};
  Entry<Handle, int, int> set_function_attribute{"cuFuncSetAttribute"};
  Entry<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, void**> launch{
      "cuLaunchKernel"};

  Entry<Handle*, unsigned> create_graph{"cuGraphCreate"};
  Entry<Handle*, Handle, const Handle*, size_t, const KernelLaunch*> add_kernel_node{"cuGraphAddKernelNode"};
  Entry<Handle*, Handle, const Handle*, size_t, const Copy*, Handle> add_copy_node{"cuGraphAddMemcpyNode"};
  Entry<Handle, int> begin_capture{"cuStreamBeginCapture"};
  Entry<Handle, Handle*> end_capture{"cuStreamEndCapture"};
  Entry<Handle, int*> capture_status{"cuStreamIsCapturing"};
  Entry<Handle*, Handle, unsigned long long> instantiate_graph{"cuGraphInstantiateWithFlags"};
  Entry<Handle> destroy_graph{"cuGraphDestroy"};
  Entry<Handle> destroy_executable{"cuGraphExecDestroy"};
  Entry<Handle, Handle> launch_graph{"cuGraphLaunch"};
};

// Opens libcuda.so.1 on first use, and keeps it open.
const Driver& driver();

}  // namespace edgegcn::detail::cuda
