// The few calls that we make into ONNX Runtime. Its pip package has the library but not the header.
// tests/cpp/test_vendor_headers.py checks these declarations against the real ones.
#pragma once

#include <cstddef>
#include <cstdint>

namespace edgegcn::detail::ort {

using Handle = void*;
using Status = void*;  // Null means success.

enum Constant { API_VERSION = 17, LOGGING_LEVEL_ERROR = 3, LOGGING_LEVEL_FATAL = 4, ELEMENT_TYPE_FLOAT = 1, ARENA = 1 };

struct ApiBase {
  void* const* (*table)(uint32_t version);
  const char* (*version)();
};

// The C interface is a table of functions that only ever grows, so each function keeps its position.
template <size_t Position, typename Signature>
struct Entry {
  static constexpr size_t position = Position;
  using Function = Signature;
};

using GetErrorMessage = Entry<2, const char*(Status)>;
using CreateEnv = Entry<3, Status(int level, const char* name, Handle* environment)>;
using DisableTelemetryEvents = Entry<6, Status(Handle environment)>;
using CreateSessionFromArray = Entry<8, Status(Handle environment, const void*, size_t, Handle options, Handle*)>;
using Run = Entry<9, Status(Handle session, Handle options, const char* const* input_names, const Handle* inputs,
                            size_t, const char* const* output_names, size_t, Handle* outputs)>;
using CreateSessionOptions = Entry<10, Status(Handle*)>;
using SetSessionLogSeverityLevel = Entry<22, Status(Handle options, int)>;
using SetIntraOpNumThreads = Entry<24, Status(Handle options, int)>;
using CreateTensorWithDataAsOrtValue =
    Entry<49, Status(Handle memory, void*, size_t bytes, const int64_t* shape, size_t rank, int type, Handle*)>;
using CreateCpuMemoryInfo = Entry<69, Status(int allocator, int memory_type, Handle*)>;
using ReleaseEnv = Entry<92, void(Handle)>;
using ReleaseStatus = Entry<93, void(Handle)>;
using ReleaseMemoryInfo = Entry<94, void(Handle)>;
using ReleaseSession = Entry<95, void(Handle)>;
using ReleaseValue = Entry<96, void(Handle)>;
using ReleaseSessionOptions = Entry<100, void(Handle)>;
using AddSessionConfigEntry = Entry<130, Status(Handle options, const char* key, const char* value)>;

}  // namespace edgegcn::detail::ort
