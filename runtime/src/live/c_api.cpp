// The C boundary of live recognition.
#include "c_boundary.hpp"
#include "live/linker.hpp"
#include "live/live.hpp"

using namespace edgegcn::detail;

struct edgegcn_live : Live {
  using Live::Live;
};

struct edgegcn_linker : Linker {};

edgegcn_status edgegcn_live_defaults(const edgegcn_recognizer* recognizer, edgegcn_live_settings* settings) {
  return guarded([&] { *required(settings, "settings") = default_settings(*required(recognizer, "recognizer")); });
}

edgegcn_status edgegcn_live_open(const edgegcn_recognizer* recognizer, const edgegcn_live_settings* settings,
                                 edgegcn_live** live) {
  return guarded([&] {
    *required(live, "live") = nullptr;
    required(recognizer, "recognizer");
    *live = new edgegcn_live(*recognizer, settings ? *settings : default_settings(*recognizer));
  });
}

void edgegcn_live_free(edgegcn_live* live) { delete live; }

edgegcn_status edgegcn_live_push(edgegcn_live* live, double time, const edgegcn_pose* poses, size_t count,
                                 edgegcn_update* update) {
  return guarded([&] {
    required(update, "update");
    *update = required(live, "live")->push(time, count ? required(poses, "poses") : poses, count);
  });
}

edgegcn_status edgegcn_live_doubts(const edgegcn_live* live, edgegcn_doubts* doubts) {
  return guarded([&] { *required(doubts, "doubts") = required(live, "live")->doubts(); });
}

edgegcn_status edgegcn_live_finish(edgegcn_live* live, edgegcn_update* update) {
  return guarded([&] {
    required(update, "update");
    *update = required(live, "live")->finish();
  });
}

edgegcn_status edgegcn_linker_open(edgegcn_linker** linker) {
  return guarded([&] {
    *required(linker, "linker") = nullptr;
    *linker = new edgegcn_linker;
  });
}

void edgegcn_linker_free(edgegcn_linker* linker) { delete linker; }

edgegcn_status edgegcn_linker_link(edgegcn_linker* linker, double time, const float* points, size_t count,
                                   size_t joints, size_t dimensions, int64_t* tracks) {
  return guarded([&] {
    if (count) {
      required(points, "points");
      required(tracks, "tracks");
    }
    required(linker, "linker")->link(time, points, count, joints, dimensions, tracks);
  });
}
