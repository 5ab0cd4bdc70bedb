// One person who is being followed.
#pragma once

#include <optional>

#include "live/detector.hpp"
#include "live/window.hpp"

namespace edgegcn::detail {

struct Track {
  Track(const Rules& rules, int64_t id, double time, const float* pose)
      : id(id),
        pushed_as(id),
        pushed_at(time),
        due(time + rules.lookahead),
        window(rules, time, pose),
        alone(rules, id, id) {}

  // The detector of the pair that it is in, if any.
  const Detector* pair() const { return together ? &*together : partner ? &*partner->together : nullptr; }

  const int64_t id;
  int64_t pushed_as;
  double pushed_at, due;
  Window window;
  Detector alone;
  Track* partner = nullptr;
  std::optional<Detector> together;  // Of two partners, the one who came first holds their detector.
  bool hidden = false, retired = false;
};

}  // namespace edgegcn::detail
