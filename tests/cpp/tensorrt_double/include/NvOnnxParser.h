#pragma once

#include "NvInfer.h"

#define NV_ONNX_PARSER_VERSION 100

namespace nvonnxparser {

struct IParser : nvinfer1::Object {
  bool parse(const void* model, size_t size) { return call("parse", model, size); }
};

}  // namespace nvonnxparser
