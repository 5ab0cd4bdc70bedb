// How far a body is along a movement that goes out from a pose of rest and comes back to it.
#pragma once

#include <vector>

#include "input/clips.hpp"

namespace edgegcn::detail {

class Excursion {
 public:
  void rest_at(const float* pose, const ClipFormat& format) { rest_.assign(pose, pose + format.pose_floats()); }
  // Forgets how far the last movement went.
  void restart();
  // Does nothing until a pose of rest is known.
  void follow(double time, const float* pose, const ClipFormat& format);

  // Whether the body is most of the way to the furthest pose so far.
  bool is_out() const;
  // Whether it is well on its way back from there.
  bool is_returning() const;
  // Whether it has been out, has come back, and is now out again.
  bool has_repeated() const;
  // When it was nearest to rest.
  double turned_at() const { return turned_at_; }

 private:
  std::vector<float> rest_, furthest_;  // The second is measured from the first.
  double furthest_squared_ = 0, turned_at_ = 0;
  double progress_ = 0, least_progress_ = 1;  // 0 at rest, and 1 at the furthest.
};

}  // namespace edgegcn::detail
