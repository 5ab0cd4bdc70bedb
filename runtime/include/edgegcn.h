/* Skeleton action recognition from an edgegcn bundle.
 *
 *   edgegcn_recognizer* recognizer;
 *   if (edgegcn_load("model.bundle", NULL, &recognizer)) puts(edgegcn_last_error());
 *   edgegcn_clip clip = {keypoints, 1, frames, 25, 3};
 *   size_t label;
 *   if (!edgegcn_predict(recognizer, &clip, 1, &label, NULL, NULL)) puts(edgegcn_describe(recognizer)->labels[label]);
 *   edgegcn_free(recognizer);
 *
 * Ownership: the caller frees each recognizer, and nothing else. The library keeps no pointer that it is given, except
 * that the GPU uses those of edgegcn_enqueue until the stream gets there.
 * Threads: any number may share a recognizer. Only edgegcn_free and edgegcn_set_* need it alone.
 * Errors: a function returns a status and never throws. After a failure its outputs hold nothing useful.
 */
#ifndef EDGEGCN_H
#define EDGEGCN_H

#include <stddef.h>

#define EDGEGCN_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum edgegcn_status {
  EDGEGCN_OK = 0,
  EDGEGCN_INPUT_ERROR = 1,        /* A clip or an argument is not what was expected. */
  EDGEGCN_STORAGE_ERROR = 2,      /* The bundle is missing, damaged or too new. */
  EDGEGCN_BACKEND_ERROR = 3,      /* A back end cannot run here, or failed. */
  EDGEGCN_VERIFICATION_ERROR = 4, /* A back end's logits disagree with the FP32 model's. */
  EDGEGCN_OUT_OF_MEMORY = 5,      /* On the host. */
  EDGEGCN_INTERNAL_ERROR = 6
} edgegcn_status;

typedef enum edgegcn_log_level { EDGEGCN_LOG_INFO = 0, EDGEGCN_LOG_WARNING = 1 } edgegcn_log_level;
typedef void (*edgegcn_log)(void* context, edgegcn_log_level level, const char* message);

struct edgegcn_plugin; /* These two are in edgegcn_plugins.h. */
struct edgegcn_tensorrt;

/* Zero or NULL gives each field its default. */
typedef struct edgegcn_options {
  const char* backend; /* "auto" (the default), "fused", "tensorrt", "onnxruntime", "openvino" or a plugin's name */
  int device;          /* Which GPU. */
  int threads;         /* CPU threads. By default, one a core. */
  int max_batch;       /* Larger batches are run in parts. A GPU's memory is taken for this many clips at load. */
  /* Called only during edgegcn_load, by one thread at a time. By default, warnings go to standard error. */
  edgegcn_log log;
  void* log_context;
  int spin; /* Wait for the GPU by polling, which answers sooner and keeps a core busy. */

  /* The model's x, y and z in terms of yours, such as "x,z,-y". Then come one factor, or one for each axis. Either
   * replaces what the bundle stores. */
  const char* axes;
  const double* scale;
  size_t scale_count;
  int skip_input_check; /* See edgegcn_set_input_check. */

  /* The files of libonnxruntime and libopenvino_c. By default, those that CMake found or the system's loader finds.
   * An empty name switches OpenVINO off. */
  const char *onnxruntime_library, *openvino_library;
  const struct edgegcn_plugin* plugins;
  size_t plugin_count;
  const struct edgegcn_tensorrt* tensorrt; /* By default, the system's libnvinfer. */

  /* For a tool that writes bundles, or that measures a back end's errors itself. */
  const char* checksums; /* The name of the bundle's list of checksums, if that is not checksums.json. */
  int skip_replay;       /* Do not replay the check clips. */
} edgegcn_options;

/* Strings are UTF-8. All of it lives as long as the recognizer. */
typedef struct edgegcn_description {
  const char* backend;
  const char* device;
  const char* layout;
  size_t persons; /* The most that a clip may hold. */
  size_t frames;  /* The length that clips are fitted to. */
  size_t joints;
  size_t channels; /* x, y, perhaps z, then perhaps a confidence. */
  int has_confidence;
  double fps; /* The frame rate that the model was trained at, or 0 if that is unknown. */
  size_t classes;
  const char* const* labels;
  const char* background; /* The one of `labels` that means that nothing is happening, or NULL. */
  double action_seconds;  /* The median length of the actions that it was trained on, or 0 if that is unknown. */
  double seen_share;      /* The share of a person's joints that a typical training clip showed. */
  const char* software;   /* The back end's library and its version. */
  const char* precision;  /* "FP32", "FP16" or "BF16" */
  size_t device_bytes;    /* The GPU memory that was allocated at load. */
  int plan_sm;            /* The architecture of the launch plan that "fused" chose, or 0. */
} edgegcn_description;

/* Raw keypoints of any length, dense and row-major: [persons, frames, joints, channels]. A missing joint is zeros. */
typedef struct edgegcn_clip {
  const float* keypoints;
  size_t persons, frames, joints, channels;
} edgegcn_clip;

typedef struct edgegcn_recognizer edgegcn_recognizer;

EDGEGCN_API const char* edgegcn_version(void);

/* Why this thread's last failed call failed. Valid until its next failure. */
EDGEGCN_API const char* edgegcn_last_error(void);

/* The index of the clip that caused that failure, or -1. If there is one, the message starts "clip N: ". */
EDGEGCN_API ptrdiff_t edgegcn_last_error_clip(void);

/* Whether that failure only means that a back end lacks its hardware, its library or its files in the bundle. */
EDGEGCN_API int edgegcn_last_error_is_unavailable(void);

/* Opens a bundle, and replays its check clips the first time that it meets a back end on a device.
 * `options` may be NULL. On failure, *recognizer is NULL. */
EDGEGCN_API edgegcn_status edgegcn_load(const char* bundle, const edgegcn_options* options,
                                        edgegcn_recognizer** recognizer);

/* Releases the back end and its memory, once other threads' calls have ended. Later predictions fail. */
EDGEGCN_API edgegcn_status edgegcn_close(edgegcn_recognizer* recognizer);

/* Waits for any enqueued work. NULL is allowed. */
EDGEGCN_API void edgegcn_free(edgegcn_recognizer* recognizer);

/* NULL only if `recognizer` is. */
EDGEGCN_API const edgegcn_description* edgegcn_describe(const edgegcn_recognizer* recognizer);

/* With `on` 0, no clip or track is doubted or refused for being unlike those of training. */
EDGEGCN_API edgegcn_status edgegcn_set_input_check(edgegcn_recognizer* recognizer, int on);

/* Where warnings go after loading: by default, or with NULL, to standard error. Any thread that predicts or pushes may
 * call `log`, until the recognizer is freed. Of each kind of doubt, the 1st, 10th, 100th and so on is logged. */
EDGEGCN_API edgegcn_status edgegcn_set_log(edgegcn_recognizer* recognizer, edgegcn_log log, void* context);

/* Classifies `count` clips. Each output may be NULL: `labels` is [count], the other two are [count, classes].
 * A clip that is unlike those of training is logged, and its probabilities are made nearly even. If every clip is in
 * other units than the model's, that is an input error. */
EDGEGCN_API edgegcn_status edgegcn_predict(const edgegcn_recognizer* recognizer, const edgegcn_clip* clips,
                                           size_t count, size_t* labels, float* probabilities, float* logits);

/* The same. `doubts` is [count], and gets NULL or why a clip is in doubt: "units", "size", "axes", "mirrored",
 * "joints", "persons" or "length". Those strings are static. */
EDGEGCN_API edgegcn_status edgegcn_predict_with_doubts(const edgegcn_recognizer* recognizer, const edgegcn_clip* clips,
                                                       size_t count, size_t* labels, float* probabilities,
                                                       float* logits, const char** doubts);

/* The same, for a job that comes in parts. `first` is the number of clips in its earlier parts. Messages count from
 * there, and only the first part is refused for being all in other units. */
EDGEGCN_API edgegcn_status edgegcn_predict_part(const edgegcn_recognizer* recognizer, const edgegcn_clip* clips,
                                                size_t count, size_t first, size_t* labels, float* probabilities,
                                                float* logits, const char** doubts);

/* With early exit, how many streams the clips so far have taken on average. Otherwise 0. */
EDGEGCN_API edgegcn_status edgegcn_streams_a_clip(const edgegcn_recognizer* recognizer, double* streams);

/* Checks a clip and fits it to the model's length, as edgegcn_predict does. `fitted` needs room for the description's
 * [persons, frames, joints, channels]. Empty slots at the end are not written: *persons says how many are. */
EDGEGCN_API edgegcn_status edgegcn_fit(const edgegcn_recognizer* recognizer, const edgegcn_clip* clip, float* fitted,
                                       size_t* persons);

/* For GPU back ends: queues fitted clips [count, persons, frames, joints, channels] to logits [count, classes] on
 * `stream`, a cudaStream_t or CUstream that is not being captured. Both pointers are device memory in the GPU's
 * primary context, the one that the CUDA runtime uses. The host sees no value, so nothing is doubted, and an
 * overflow gives NaN or infinity: test the logits where you read them. */
EDGEGCN_API edgegcn_status edgegcn_enqueue(const edgegcn_recognizer* recognizer, const float* fitted, size_t count,
                                           size_t persons, float* logits, void* stream);

#ifdef __cplusplus
}
#endif

#endif
