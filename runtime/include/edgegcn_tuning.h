/* Timing the candidate kernels that `edgegcn export --candidates` leaves in a bundle. `edgegcn tune` uses this. */
#ifndef EDGEGCN_TUNING_H
#define EDGEGCN_TUNING_H

#include "edgegcn.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Use one from a single thread at a time. */
typedef struct edgegcn_timer edgegcn_timer;

/* One person's part of a plan's scratch buffer. */
typedef struct edgegcn_buffer {
  void* data;
  size_t bytes;
} edgegcn_buffer;

EDGEGCN_API edgegcn_status edgegcn_timer_open(const char* bundle, int device, edgegcn_timer** timer);

/* Runs one of the bundle's plans, which must be for this GPU's architecture, on `clips` clips of `persons` persons.
 * `buffers` fill its first scratch buffers, alike for every person, and the first also stands for the keypoints. The
 * last is then overwritten with the last person's result. `microseconds` gets the time of one run, in a CUDA graph. */
EDGEGCN_API edgegcn_status edgegcn_timer_run(edgegcn_timer* timer, const char* plan, size_t clips, size_t persons,
                                             const edgegcn_buffer* buffers, size_t count, double* microseconds);

EDGEGCN_API void edgegcn_timer_close(edgegcn_timer* timer);

#ifdef __cplusplus
}
#endif

#endif
