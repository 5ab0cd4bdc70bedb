#include "live/excursion.hpp"

#include <numeric>

namespace edgegcn::detail {
namespace {

constexpr double kOutFrom = 0.6, kReturningBelow = 0.7, kBackBelow = 0.3;

double dot(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

void Excursion::restart() {
  furthest_.clear();
  furthest_squared_ = progress_ = 0;
  least_progress_ = 1;
}

void Excursion::follow(double time, const float* pose, const ClipFormat& format) {
  std::vector<float> offset(rest_.size());
  for (size_t joint = 0; joint < offset.size(); joint += format.channels()) {
    if (!any_nonzero(pose + joint, format.dimensions) || !any_nonzero(&rest_[joint], format.dimensions)) continue;
    for (size_t at = joint; at < joint + format.dimensions; ++at) offset[at] = pose[at] - rest_[at];
  }
  if (const double squared = dot(offset, offset); squared > furthest_squared_) {
    furthest_ = offset;
    furthest_squared_ = squared;
  }
  progress_ = furthest_squared_ ? dot(offset, furthest_) / furthest_squared_ : 0;
  if (furthest_squared_ && progress_ < least_progress_) {
    least_progress_ = progress_;
    turned_at_ = time;
  }
}

bool Excursion::is_out() const { return progress_ > kOutFrom; }

bool Excursion::is_returning() const { return least_progress_ < kReturningBelow; }

bool Excursion::has_repeated() const { return least_progress_ < kBackBelow && is_out(); }

}  // namespace edgegcn::detail
