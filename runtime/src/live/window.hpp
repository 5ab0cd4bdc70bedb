// A track's recent past, resampled by time as it arrives, so that its size does not depend on the frame rate.
#pragma once

#include <vector>

#include "input/clips.hpp"
#include "live/settings.hpp"

namespace edgegcn::detail {

// What every window of one camera shares.
struct WindowPlan {
  double step() const { return settings.window / static_cast<double>(samples - 1); }

  const ClipFormat& format;
  Settings settings;
  size_t samples;
};

// Sample k is the pose at `first + k * step`. Poses are cleaned ones.
class Window {
 public:
  // As if the person had stood in their first pose until now.
  Window(const WindowPlan& plan, double time, const float* pose);

  // Starts loading what `jumped` and `add` will touch.
  void prefetch() const;
  bool jumped(double time, const float* pose) const;
  // Fills the joints that have only just gone missing into `pose`.
  void add(double time, float* pose);
  // As if the person had stayed in their last pose.
  void hold(double until) { sample(until, pose_.data(), seen_); }

  double last() const { return last_; }
  // The moment that the window's score is about.
  double middle() const;
  bool is_worth_scoring(bool may_be_still) const;
  // [samples, joints, channels]
  const float* cut() const { return &ring_[(newest_ + 1) % plan_.samples * pose_.size()]; }

 private:
  void sample(double until, const float* pose, double seen);
  double time_of(uint64_t sample) const { return first_ + static_cast<double>(sample) * plan_.step(); }

  const WindowPlan& plan_;
  double first_, last_, seen_;
  uint64_t newest_ = 0;
  std::vector<float> pose_;
  std::vector<float> ring_;  // Every sample is there twice, so that a window is contiguous and is never copied here.
  std::vector<double> joint_last_, ring_seen_;
};

}  // namespace edgegcn::detail
