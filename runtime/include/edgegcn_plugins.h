/* Back ends that the program supplies as callbacks. Python supplies TorchScript and pip's TensorRT this way.
 *
 * A callback returns EDGEGCN_OK, or the result of edgegcn_fail. Any other status ends the call that led to it, even
 * under "auto". The structures are copied, and their contexts must outlive the recognizer.
 */
#ifndef EDGEGCN_PLUGINS_H
#define EDGEGCN_PLUGINS_H

#include "edgegcn.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Records why a callback failed. `unavailable` means that something is not installed, and that nothing is broken. */
EDGEGCN_API edgegcn_status edgegcn_fail(const char* message, int unavailable);

/* A network that runs outside the library. */
typedef struct edgegcn_network {
  const char *name, *device, *software, *precision; /* As in edgegcn_description. */
  size_t max_batch;
  void* context;
  /* From fitted clips [clips, persons, frames, joints, channels] to logits [clips, classes]. Threads may overlap. */
  edgegcn_status (*run)(void* context, const float* keypoints, size_t clips, size_t persons, float* logits);
  void (*close)(void* context); /* May be NULL. */
} edgegcn_network;

/* A back end for the bundle's artifact of kind "module" under this `name`. */
typedef struct edgegcn_plugin {
  const char* name;
  int needs_gpu; /* If so, "auto" tries it before the CPU back ends, and otherwise after them. */
  void* context;
  /* `file` has passed its checksum. `sm` is the GPU architecture that it was compiled for, or 0. */
  edgegcn_status (*open)(void* context, const char* file, int sm, edgegcn_network* network);
} edgegcn_plugin;

/* Makes a recognizer with no bundle, from the text of a manifest. Nothing checks the network's results. With a NULL
 * `network`, the recognizer can only fit and judge clips. Of `options`, only the axes and the scale are used. */
EDGEGCN_API edgegcn_status edgegcn_create(const char* manifest, const edgegcn_network* network,
                                          const edgegcn_options* options, edgegcn_recognizer** recognizer);

/* One shape of batch for a TensorRT engine, whose output is named "logits". The pointers are device memory. */
typedef struct edgegcn_binding {
  const char* input_name;
  size_t clips, persons; /* The input's first two axes. */
  void *input, *logits, *workspace;
  size_t workspace_bytes;
  size_t input_bytes, logit_bytes; /* `bind` sets these to the tensors' sizes. */
} edgegcn_binding;

/* The calls into TensorRT. The library chooses and caches engines, owns the memory, and records the CUDA graphs. */
typedef struct edgegcn_tensorrt {
  void* context;
  /* Finds a TensorRT for this GPU architecture, and names it, as in "tensorrt 10.3.0". */
  edgegcn_status (*open)(void* context, int sm, const char** library);
  /* Builds an engine for up to `clips` of up to `persons`. Its bytes stay valid until the next call of `load` ends. */
  edgegcn_status (*build)(void* context, const void* onnx, size_t onnx_bytes, size_t clips, size_t persons,
                          const void** serialised, size_t* bytes);
  /* Leaves *engine NULL if TensorRT refuses it as stale. */
  edgegcn_status (*load)(void* context, const void* serialised, size_t bytes, void** engine, size_t* workspace_bytes);
  /* Makes an execution context, which lives as long as the engine. */
  edgegcn_status (*bind)(void* context, void* engine, edgegcn_binding* binding, void** execution);
  edgegcn_status (*enqueue)(void* context, void* execution, void* stream);
  edgegcn_status (*unload)(void* context, void* engine);
} edgegcn_tensorrt;

#ifdef __cplusplus
}
#endif

#endif
