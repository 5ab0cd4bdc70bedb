#include "live/window.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace edgegcn::detail {
namespace {

// Seconds. Over a shorter time, an estimator's jitter would look like speed.
constexpr double kShortestStride = 0.1;
// Seconds for which a joint that goes missing stays where it was last seen, so that a flicker is not a movement.
constexpr double kJointHeld = 0.3;
// Seconds over which a size that is no longer seen fades.
constexpr double kSizeMemory = 2;

template <typename Value>
void fetch(const Value* values, size_t count) {
  for (size_t at = 0; at < count; at += 64 / sizeof(Value)) __builtin_prefetch(values + at);
}

}  // namespace

Window::Window(const Rules& rules, double time, const float* pose)
    : rules_(rules),
      first_(time),
      last_(time),
      seen_(seen_share(pose, rules.format)),
      size_(size_of(pose, rules.format)),
      pose_(pose, pose + rules.format.pose_floats()),
      joint_last_(rules.format.joints, time),
      ring_seen_(rules.samples, seen_) {
  ring_.reserve(2 * rules.samples * pose_.size());
  for (size_t place = 0; place < 2 * rules.samples; ++place) ring_.insert(ring_.end(), pose_.begin(), pose_.end());
}

void Window::prefetch() const {
  const float* next = cut();
  for (const float* pose : {pose_.data(), next, next + rules_.samples * pose_.size()}) fetch(pose, pose_.size());
  fetch(joint_last_.data(), joint_last_.size());
  fetch(ring_seen_.data(), ring_seen_.size());
}

std::optional<double> Window::moved(const float* pose) const {
  const std::optional<double> length = stride(pose_.data(), pose, rules_.format);
  return length ? std::optional(*length ? *length / size_ : 0) : std::nullopt;
}

bool Window::jumped(double time, const float* pose) const {
  return moved(pose).value_or(0) > rules_.settings.max_speed * std::max(time - last_, kShortestStride);
}

void Window::add(double time, float* pose) {
  const size_t channels = rules_.format.channels();
  const double seen = seen_share(pose, rules_.format);
  for (size_t joint = 0; joint < joint_last_.size(); ++joint) {
    if (any_nonzero(pose + joint * channels, channels)) {
      joint_last_[joint] = time;
    } else if (time - joint_last_[joint] <= kJointHeld + kSlack) {
      std::copy_n(&pose_[joint * channels], channels, pose + joint * channels);
    }
  }
  sample(time, pose, seen);
  std::copy_n(pose, pose_.size(), pose_.begin());
  seen_ = seen;
  size_ = std::max(size_of(pose, rules_.format), size_ * static_cast<float>(1 - (time - last_) / kSizeMemory));
  last_ = time;
}

void Window::sample(double until, const float* pose, double seen) {
  while (time_of(newest_ + 1) <= until + kSlack) {
    const double share = std::min((time_of(++newest_) - last_) / (until - last_), 1.0);
    const size_t place = newest_ % rules_.samples;
    float* out = &ring_[place * pose_.size()];
    blend(pose_.data(), pose, static_cast<float>(share), rules_.format, out);
    std::copy_n(out, pose_.size(), out + rules_.samples * pose_.size());
    ring_seen_[place] = share < 0.5 ? seen_ : seen;
  }
}

double Window::moment() const { return std::clamp(time_of(newest_) - rules_.lookahead, first_, last_); }

const float* Window::pose_at_moment() const {
  return cut() +
         (rules_.samples - 1 - static_cast<size_t>(std::lround(rules_.lookahead / rules_.step()))) * pose_.size();
}

bool Window::is_seen_enough() const {
  const double seen = std::accumulate(ring_seen_.begin(), ring_seen_.end(), 0.0) / static_cast<double>(rules_.samples);
  return seen >= rules_.settings.min_seen - 1e-9;
}

bool Window::is_moving() const {
  if (!rules_.settings.min_motion) return true;
  const float size = size_of(cut() + (rules_.samples - 1) * pose_.size(), rules_.format);
  return motion(cut(), rules_.samples, rules_.format) >= rules_.settings.min_motion * size;
}

void Window::cut_beside(const Window& other, std::vector<float>& out) const {
  const long shift = std::lround((other.time_of(other.newest_) - time_of(newest_)) / rules_.step());
  const auto samples = static_cast<long>(rules_.samples);
  for (long sample = 0; sample < samples; ++sample) {
    const float* pose = cut() + static_cast<size_t>(std::clamp(sample + shift, 0L, samples - 1)) * pose_.size();
    out.insert(out.end(), pose, pose + pose_.size());
  }
}

}  // namespace edgegcn::detail
