/* Live recognition: push each frame's tracked people, and get back scores and events.
 *
 *   edgegcn_live* live;
 *   if (edgegcn_live_open(recognizer, NULL, &live)) puts(edgegcn_last_error());
 *   edgegcn_pose pose = {track, keypoints, 25, 3};
 *   edgegcn_update update;
 *   if (!edgegcn_live_push(live, seconds, &pose, 1, &update)) report(update.events, update.event_count);
 *   if (!edgegcn_live_finish(live, &update)) report(update.events, update.event_count);
 *   edgegcn_live_free(live);
 *
 * Ownership: the caller frees each edgegcn_live, before its recognizer. Keypoints are copied.
 * Threads: an edgegcn_live follows one camera, on one thread at a time. Any number may share a recognizer.
 */
#ifndef EDGEGCN_LIVE_H
#define EDGEGCN_LIVE_H

#include <stdint.h>

#include "edgegcn.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fill it with edgegcn_live_defaults, then change what you need. Times are in seconds. A person's size is the longest
 * side of the box around their joints. In `threshold`, `release` and `min_duration`, NaN gives each class the value
 * that the model carries for it. */
typedef struct edgegcn_live_settings {
  double window;       /* How much of a track the model sees at once. */
  double rate;         /* How many times a second each track is scored. */
  double smoothing;    /* The time constant of the scores' exponential average. */
  double threshold;    /* The smoothed score at which an event begins. */
  double release;      /* The smoothed score below which it ends. */
  double min_duration; /* Anything shorter is not an event. */
  double min_seen;     /* With less than this share of their joints in view, a person is "hidden". */
  double min_motion;   /* No event begins until some coordinate's standard deviation is this share of a size. */
  double max_gap;      /* How long a track may go unseen before it is lost. */
  double max_speed;    /* In sizes a second. An id that moves faster has been given to somebody else. */
  size_t max_tracks;
  double pair_distance; /* In sizes. A two-person model scores people who are this near together. 0 for never. */
} edgegcn_live_settings;

/* One person's raw keypoints in one frame, dense: [joints, channels]. A missing joint is zeros or NaN. */
typedef struct edgegcn_pose {
  int64_t track;
  const float* keypoints;
  size_t joints, channels;
} edgegcn_pose;

typedef struct edgegcn_track {
  int64_t track;        /* The id that it first had. */
  const char* label;    /* Its event under way, or NULL. */
  const double* scores; /* [classes], smoothed. Zeros until it is first scored. The next track's follow at once. */
  int64_t pushed_as;    /* The id that it has now: a new id continues a track that has just vanished from its place. */
} edgegcn_track;

typedef struct edgegcn_event {
  int64_t track;
  const char* label; /* One of the description's labels. */
  double start, end; /* On the clock of the times that were pushed. `end` is NaN while the event is under way. */
  double confidence; /* The mean of its label's smoothed score. */
  int64_t partner;   /* The other person, in an action between two. Otherwise the same as `track`. */
} edgegcn_event;

typedef struct edgegcn_ignored {
  int64_t track;
  const char* reason;
} edgegcn_ignored;

/* Its arrays are valid until the next call on the same edgegcn_live. */
typedef struct edgegcn_update {
  const edgegcn_track* tracks; /* Every track that is being followed. */
  size_t track_count;
  const edgegcn_event* started; /* The events that have just been confirmed. Each comes again in `events`. */
  size_t started_count;
  const edgegcn_event* events; /* The events that have just ended. */
  size_t event_count;
  const edgegcn_ignored* ignored; /* The poses of this push that were not used. */
  size_t ignored_count;
  uint64_t windows_scored; /* Since edgegcn_live_open. */
  const char* other_units; /* What is wrong, for as long as every window has been in other units than the model's. */
} edgegcn_update;

/* An entry for each of an update's tracks and events: NULL, or why the track cannot be trusted. That is one of the
 * doubts of edgegcn_predict_with_doubts, "overflow" or "hidden". With "units", "overflow" or "hidden", a window scores
 * zeros. With any other it is scored, but the confidences that you see are nearly those of a guess. */
typedef struct edgegcn_doubts {
  const char *const *tracks, *const *started, *const *events;
} edgegcn_doubts;

typedef struct edgegcn_live edgegcn_live;

EDGEGCN_API edgegcn_status edgegcn_live_defaults(const edgegcn_recognizer* recognizer, edgegcn_live_settings* settings);

/* `settings` may be NULL. On failure, *live is NULL.
 * A model whose description has no `background` may take any movement for an action, and stillness for none. */
EDGEGCN_API edgegcn_status edgegcn_live_open(const edgegcn_recognizer* recognizer,
                                             const edgegcn_live_settings* settings, edgegcn_live** live);

/* NULL is allowed. */
EDGEGCN_API void edgegcn_live_free(edgegcn_live* live);

/* Takes a whole frame. Push frames that show nobody too: time passes only by pushes. */
EDGEGCN_API edgegcn_status edgegcn_live_push(edgegcn_live* live, double time, const edgegcn_pose* poses, size_t count,
                                             edgegcn_update* update);

/* For the last update, and valid as long as that is. */
EDGEGCN_API edgegcn_status edgegcn_live_doubts(const edgegcn_live* live, edgegcn_doubts* doubts);

/* Ends every track, as at the end of a recording. Pushing may then start again, from any time. */
EDGEGCN_API edgegcn_status edgegcn_live_finish(edgegcn_live* live, edgegcn_update* update);

/* A tracker, for poses that have no ids. It follows one camera, on one thread at a time. */
typedef struct edgegcn_linker edgegcn_linker;

/* On failure, *linker is NULL. */
EDGEGCN_API edgegcn_status edgegcn_linker_open(edgegcn_linker** linker);

/* NULL is allowed. */
EDGEGCN_API void edgegcn_linker_free(edgegcn_linker* linker);

/* Writes an id for each of a frame's `count` poses, at most 256, to `tracks`. Ids count up from 0, and a person keeps
 * theirs through an absence of up to 2.5 s. `points` is dense, [count, joints, dimensions], without confidences. */
EDGEGCN_API edgegcn_status edgegcn_linker_link(edgegcn_linker* linker, double time, const float* points, size_t count,
                                               size_t joints, size_t dimensions, int64_t* tracks);

#ifdef __cplusplus
}
#endif

#endif
