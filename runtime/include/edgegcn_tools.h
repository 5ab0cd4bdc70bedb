/* The steps of edgegcn_predict one by one, and facts about the machine. Training, export and benchmarks use these, so
 * that they treat a clip exactly as a device will. A pose is [joints, channels].
 */
#ifndef EDGEGCN_TOOLS_H
#define EDGEGCN_TOOLS_H

#include "edgegcn.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The `clip` of a manifest. `persons`, `frames` and `fit` matter only to edgegcn_fit_clip. */
typedef struct edgegcn_format {
  const char* layout;
  size_t joints, dimensions;
  int has_confidence;
  size_t persons, frames;
  const char* fit; /* "resample", "loop", "sample", "pad" or "sample_pairs" */
} edgegcn_format;

/* Refuses a clip that edgegcn_predict would refuse for its shape or values. If the format has a confidence, `cleaned`
 * gets the clip with every channel of a missing joint zero. */
EDGEGCN_API edgegcn_status edgegcn_check_clip(const edgegcn_format* format, const edgegcn_clip* clip, float* cleaned);

/* As edgegcn_fit, but with no axes, scale or input check. */
EDGEGCN_API edgegcn_status edgegcn_fit_clip(const edgegcn_format* format, const edgegcn_clip* clip, float* fitted,
                                            size_t* persons);

/* Writes [persons, count, joints, channels]: the clip at `count` frame numbers, which need not be whole. */
EDGEGCN_API edgegcn_status edgegcn_interpolate(const edgegcn_clip* clip, const double* positions, size_t count,
                                               float* poses);

/* In place, marks the root of each pose as seen if it is at the origin. `parents` is [joints]. */
EDGEGCN_API edgegcn_status edgegcn_restore_roots(const edgegcn_format* format, const size_t* parents, size_t root,
                                                 float* poses, size_t count);

/* In place, applies the recognizer's axes and scale, and restores the roots. */
EDGEGCN_API edgegcn_status edgegcn_prepare(const edgegcn_recognizer* recognizer, float* poses, size_t count);

/* The input check of edgegcn_predict_part alone, on clips that are already fitted and prepared. */
EDGEGCN_API edgegcn_status edgegcn_judge(const edgegcn_recognizer* recognizer, const edgegcn_clip* fitted, size_t count,
                                         size_t first, const char** doubts);

/* Writes [count, 4]: each pose's size, shape error, uprightness and handedness, or NaN if it shows too few bones. */
EDGEGCN_API edgegcn_status edgegcn_measure(const edgegcn_recognizer* recognizer, const float* poses, size_t count,
                                           double* measures);

/* The network alone, on fitted clips and with no early exit. `logits` is [count, classes]. */
EDGEGCN_API edgegcn_status edgegcn_logits(const edgegcn_recognizer* recognizer, const edgegcn_clip* fitted,
                                          size_t count, float* logits);

/* How far a logit may be from the FP32 model's, in a clip whose largest has this magnitude. */
EDGEGCN_API double edgegcn_tolerance(const char* precision, double largest_logit);

/* Loads the library of "onnxruntime" or "openvino", and gives its name and version, which are static. */
EDGEGCN_API edgegcn_status edgegcn_cpu_library(const char* backend, const edgegcn_options* options,
                                               const char** software);

typedef struct edgegcn_gpu {
  char name[256], driver[32];
  int sm;
  unsigned shared_bytes; /* The most that one block may use. */
} edgegcn_gpu;

EDGEGCN_API edgegcn_status edgegcn_gpu_describe(int device, edgegcn_gpu* gpu);

/* `attribute` is a CUdevice_attribute. */
EDGEGCN_API edgegcn_status edgegcn_gpu_attribute(int device, int attribute, int* value);

/* The shortest of several copies of `bytes` from one place in the GPU's memory to another. */
EDGEGCN_API edgegcn_status edgegcn_gpu_copy_seconds(int device, size_t bytes, double* seconds);

#ifdef __cplusplus
}
#endif

#endif
