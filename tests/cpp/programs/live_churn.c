/* live_churn BUNDLE PUSHES, on the idle driver: the header as C99, misuse, and memory as tracks come and go.
 * Prints the events, and the heap's bytes in use after a fifth of the pushes and at their end. */
#undef NDEBUG
#include <assert.h>
#include <edgegcn_live.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REFUSED(call, words) assert((call) == EDGEGCN_INPUT_ERROR && strstr(edgegcn_last_error(), words))

enum { PEOPLE = 5, PLACES = 8, JOINTS = 3, CHANNELS = 3, PUSHES_A_NEWCOMER = 40 };
static const float keypoints[JOINTS * CHANNELS] = {1, 1, 1, 1, 2, 1, 1, 3, 1};

static void misuse(const edgegcn_recognizer* recognizer) {
  edgegcn_live* live;
  edgegcn_update update;
  edgegcn_pose poses[] = {
      {1, NULL, JOINTS, CHANNELS}, {2, keypoints, JOINTS, CHANNELS}, {2, keypoints, JOINTS, CHANNELS}};
  REFUSED(edgegcn_live_open(NULL, NULL, &live), "recognizer is NULL");
  REFUSED(edgegcn_live_open(recognizer, &(edgegcn_live_settings){0}, &live), "expected window from 0.1");
  assert(!live && !edgegcn_live_open(recognizer, NULL, &live));
  REFUSED(edgegcn_live_push(live, NAN, NULL, 0, &update), "expected a time in seconds");
  REFUSED(edgegcn_live_push(live, 0, NULL, 1, &update), "poses is NULL");
  REFUSED(edgegcn_live_push(live, 0, poses, 1, &update), "track 1: expected [3, 3] numbers (arm); got NULL");
  REFUSED(edgegcn_live_push(live, 0, poses, 3, NULL), "update is NULL");
  REFUSED(edgegcn_live_finish(NULL, &update), "live is NULL");
  for (int frame = 0; frame < 2; ++frame) {
    assert(!edgegcn_live_push(live, frame * 0.1, poses, 3, &update));
    assert(update.track_count == 1 && update.ignored_count == 2 && update.ignored[1].track == 2);
  }
  edgegcn_live_free(live);
  edgegcn_live_free(NULL);
}

int main(int argc, char** argv) {
  edgegcn_recognizer* recognizer;
  assert(argc == 3 && !edgegcn_load(argv[1], NULL, &recognizer));
  misuse(recognizer);

  edgegcn_live_settings settings;
  edgegcn_live* live;
  assert(!edgegcn_live_defaults(recognizer, &settings));
  settings.threshold = 0.2;
  settings.min_motion = 0;
  assert(!edgegcn_live_open(recognizer, &settings, &live));
  /* A newcomer in the place of someone who has just left would continue their track. */
  float places[PLACES][JOINTS * CHANNELS];
  for (int place = 0; place < PLACES; ++place) {
    for (int at = 0; at < JOINTS * CHANNELS; ++at) places[place][at] = keypoints[at] + 9.f * (float)place;
  }
  const long pushes = atol(argv[2]);
  size_t events = 0, early_bytes = 0;
  for (long push = 0; push < pushes; ++push) {
    edgegcn_pose poses[PEOPLE];
    edgegcn_update update;
    for (int person = 0; person < PEOPLE; ++person) {
      const long track = push / PUSHES_A_NEWCOMER + person;
      poses[person] = (edgegcn_pose){track, places[track % PLACES], JOINTS, CHANNELS};
    }
    assert(!edgegcn_live_push(live, push / 30.0, poses, PEOPLE, &update));
    events += update.event_count;
    if (push + 1 == pushes / 5) early_bytes = mallinfo2().uordblks;
  }
  const size_t late_bytes = mallinfo2().uordblks;
  printf("%zu %zu %zu\n", events, early_bytes, late_bytes);
  edgegcn_live_free(live);
  edgegcn_free(recognizer);
  return 0;
}
