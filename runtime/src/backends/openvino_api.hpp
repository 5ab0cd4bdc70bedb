// The few calls that we make into OpenVINO's C library, declared here so that building needs none of its files.
// tests/cpp/test_vendor_headers.py checks them against the real header.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/shared_library.hpp"

namespace edgegcn::detail::ov {

using Handle = void*;
using Status = int;  // 0 means success.

struct Version {
  const char *build, *description;
};

struct Range {
  int64_t least, most;
};

struct PartialShape {
  Range rank;
  Range* lengths;
};

struct Api {
  // Finds the function whose type is that of the member that it initialises.
  struct Named {
    template <typename Function>
    operator Function*() const {
      return library.find<Function>(name);
    }

    const SharedLibrary& library;
    const char* name;
  };

  const SharedLibrary library;
  const char* (*last_error)() = Named{library, "ov_get_last_err_msg"};
  void (*free_text)(const char*) = Named{library, "ov_free"};
  Status (*version)(Version*) = Named{library, "ov_get_openvino_version"};
  void (*free_version)(Version*) = Named{library, "ov_version_free"};

  Status (*create_core)(Handle*) = Named{library, "ov_core_create"};
  void (*free_core)(Handle) = Named{library, "ov_core_free"};
  Status (*property)(Handle, const char*, const char*, char**) = Named{library, "ov_core_get_property"};
  Status (*read)(Handle, const char*, size_t, Handle, Handle*) =
      Named{library, "ov_core_read_model_from_memory_buffer"};
  Status (*reshape)(Handle, PartialShape) = Named{library, "ov_model_reshape_single_input"};
  void (*free_model)(Handle) = Named{library, "ov_model_free"};
  Status (*compile)(Handle, Handle, const char*, size_t, Handle*, ...) = Named{library, "ov_core_compile_model"};
  void (*free_compiled)(Handle) = Named{library, "ov_compiled_model_free"};

  Status (*create_request)(Handle, Handle*) = Named{library, "ov_compiled_model_create_infer_request"};
  void (*free_request)(Handle) = Named{library, "ov_infer_request_free"};
  Status (*input)(Handle, Handle*) = Named{library, "ov_infer_request_get_input_tensor"};
  Status (*output)(Handle, Handle*) = Named{library, "ov_infer_request_get_output_tensor"};
  Status (*infer)(Handle) = Named{library, "ov_infer_request_infer"};
  Status (*tensor_bytes)(Handle, size_t*) = Named{library, "ov_tensor_get_byte_size"};
  Status (*tensor_data)(Handle, void**) = Named{library, "ov_tensor_data"};
  void (*free_tensor)(Handle) = Named{library, "ov_tensor_free"};
};

}  // namespace edgegcn::detail::ov
