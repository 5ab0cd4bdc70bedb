// How far a body is along a movement that goes out from a pose and comes back to it.
#pragma once

#include <vector>

#include "input/clips.hpp"

namespace edgegcn::detail {

class Excursion {
 public:
  void start(const float* pose, const ClipFormat& format);
  void follow(const float* pose, const ClipFormat& format);
  // Of the pose last followed: 0 at the first pose, and 1 at the furthest so far.
  double progress() const { return progress_; }

 private:
  std::vector<float> origin_, furthest_;  // The second is measured from the first.
  double furthest_squared_ = 0, progress_ = 0;
};

}  // namespace edgegcn::detail
