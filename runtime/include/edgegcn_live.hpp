// RAII and exceptions over edgegcn_live.h, which states the units and the rules for threads.
#pragma once

#include "edgegcn.hpp"
#include "edgegcn_live.h"

namespace edgegcn {

using Event = edgegcn_event;
using LiveSettings = edgegcn_live_settings;
using Pose = edgegcn_pose;

// Valid until the next call on the Live that gave it.
template <typename Item>
struct View {
  const Item* begin() const { return items; }
  const Item* end() const { return items + size; }

  const Item* items;
  size_t size;
};

struct Update {
  View<edgegcn_track> tracks;
  View<Event> started, events;
  View<edgegcn_ignored> ignored;
  uint64_t windows_scored;
  edgegcn_doubts doubts;
  const char* other_units;
};

// One camera's people. The recognizer must outlive it.
class Live {
 public:
  explicit Live(const Recognizer& recognizer) : Live(recognizer, defaults(recognizer)) {}

  Live(const Recognizer& recognizer, const LiveSettings& settings) {
    edgegcn_live* opened = nullptr;
    check(edgegcn_live_open(recognizer.handle(), &settings, &opened));
    handle_.reset(opened);
  }

  static LiveSettings defaults(const Recognizer& recognizer) {
    LiveSettings settings;
    check(edgegcn_live_defaults(recognizer.handle(), &settings));
    return settings;
  }

  Update push(double time, const std::vector<Pose>& poses) {
    edgegcn_update update;
    check(edgegcn_live_push(handle_.get(), time, poses.data(), poses.size(), &update));
    return viewed(update);
  }

  Update finish() {
    edgegcn_update update;
    check(edgegcn_live_finish(handle_.get(), &update));
    return viewed(update);
  }

 private:
  struct Free {
    void operator()(edgegcn_live* live) const { edgegcn_live_free(live); }
  };

  Update viewed(const edgegcn_update& update) const {
    edgegcn_doubts doubts;
    check(edgegcn_live_doubts(handle_.get(), &doubts));
    return {{update.tracks, update.track_count},
            {update.started, update.started_count},
            {update.events, update.event_count},
            {update.ignored, update.ignored_count},
            update.windows_scored,
            doubts,
            update.other_units};
  }

  std::unique_ptr<edgegcn_live, Free> handle_;
};

// Gives ids to one camera's poses.
class Linker {
 public:
  Linker() {
    edgegcn_linker* opened = nullptr;
    check(edgegcn_linker_open(&opened));
    handle_.reset(opened);
  }

  // `points` is [count, joints, dimensions].
  std::vector<int64_t> link(double time, const float* points, size_t count, size_t joints, size_t dimensions) {
    std::vector<int64_t> tracks(count);
    check(edgegcn_linker_link(handle_.get(), time, points, count, joints, dimensions, tracks.data()));
    return tracks;
  }

 private:
  struct Free {
    void operator()(edgegcn_linker* linker) const { edgegcn_linker_free(linker); }
  };

  std::unique_ptr<edgegcn_linker, Free> handle_;
};

}  // namespace edgegcn
