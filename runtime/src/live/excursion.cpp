#include "live/excursion.hpp"

#include <numeric>

namespace edgegcn::detail {
namespace {

double dot(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

void Excursion::start(const float* pose, const ClipFormat& format) {
  origin_.assign(pose, pose + format.pose_floats());
  furthest_.assign(origin_.size(), 0);
  furthest_squared_ = progress_ = 0;
}

void Excursion::follow(const float* pose, const ClipFormat& format) {
  std::vector<float> offset(origin_.size());
  for (size_t joint = 0; joint < offset.size(); joint += format.channels()) {
    if (!any_nonzero(pose + joint, format.dimensions) || !any_nonzero(&origin_[joint], format.dimensions)) continue;
    for (size_t at = joint; at < joint + format.dimensions; ++at) offset[at] = pose[at] - origin_[at];
  }
  if (const double squared = dot(offset, offset); squared > furthest_squared_) {
    furthest_ = offset;
    furthest_squared_ = squared;
  }
  progress_ = furthest_squared_ ? dot(offset, furthest_) / furthest_squared_ : 0;
}

}  // namespace edgegcn::detail
