#include <algorithm>
#include <cmath>

#include "input/clips.hpp"

namespace edgegcn::detail {
namespace {

// A neighbour is close by if it is within this share of the distance to the furthest joint.
constexpr float kCloseBy = 0.3f;
constexpr float kNearlyZero = 1e-6f;

}  // namespace

void restore_roots(float* poses, size_t count, const ClipFormat& format, const size_t* parents, size_t root) {
  const size_t channels = format.channels();
  for (float* pose = poses; count--; pose += format.pose_floats()) {
    float* restored = pose + root * channels;
    if (any_nonzero(restored, channels)) continue;
    float nearest = INFINITY, furthest = 0, confidence = 0;
    for (size_t joint = 0; joint < format.joints; ++joint) {
      const float* point = pose + joint * channels;
      float distance = 0;
      for (size_t axis = 0; axis < format.dimensions; ++axis) distance = std::max(distance, std::abs(point[axis]));
      furthest = std::max(furthest, distance);
      if (!distance || (parents[joint] != root && parents[root] != joint)) continue;
      nearest = std::min(nearest, distance);
      confidence = std::max(confidence, point[channels - 1]);
    }
    if (!(nearest < kCloseBy * furthest)) continue;
    restored[0] = kNearlyZero;
    if (format.confidence) restored[channels - 1] = confidence;
  }
}

}  // namespace edgegcn::detail
