// The functions that libnvinfer and libnvonnxparser export. bridge.py sets `tensorrt_double`.
#include "NvOnnxParser.h"

using namespace nvinfer1;

extern "C" {
Send* tensorrt_double;

int32_t getInferLibMajorVersion() { return tensorrt_double("version", 0, 0, 0, 0); }
int32_t getInferLibMinorVersion() { return tensorrt_double("version", 0, 1, 0, 0); }
int32_t getInferLibPatchVersion() { return tensorrt_double("version", 0, 2, 0, 0); }

void* createInferBuilder_INTERNAL(void*, int32_t) { return Object{tensorrt_double}.make<IBuilder>("create_builder"); }
void* createInferRuntime_INTERNAL(void*, int32_t) { return Object{tensorrt_double}.make<IRuntime>("create_runtime"); }
void* createNvOnnxParser_INTERNAL(void* network, void*, int) {
  return static_cast<INetworkDefinition*>(network)->make<nvonnxparser::IParser>("create_parser");
}
}
