// A track's recent past, resampled by time as it arrives, so that its size does not depend on the frame rate.
#pragma once

#include <vector>

#include "live/poses.hpp"
#include "live/settings.hpp"

namespace edgegcn::detail {

// Sample k is the pose at `first + k * step`. Poses are cleaned ones.
class Window {
 public:
  // As if the person had stood in their first pose until now.
  Window(const Rules& rules, double time, const float* pose);

  // Starts loading what `jumped` and `add` will touch.
  void prefetch() const;
  // How far `pose` is from the last one, in sizes. Nothing, if they share no joint.
  std::optional<double> moved(const float* pose) const;
  // Whether that is too far for one person to have gone by `time`.
  bool jumped(double time, const float* pose) const;
  // Fills the joints that have only just gone missing into `pose`.
  void add(double time, float* pose);
  // As if the person had stayed in their last pose.
  void hold(double until) { sample(until, pose_.data(), seen_); }

  double first() const { return first_; }
  double last() const { return last_; }
  const float* last_pose() const { return pose_.data(); }
  // The largest of late, since a pose that an estimator gets wrong often collapses.
  float size() const { return size_; }
  // The time that the window's score is about, and the pose then.
  double moment() const;
  const float* pose_at_moment() const;
  bool is_seen_enough() const;
  bool is_moving() const;
  // [samples, joints, channels]
  const float* cut() const { return &ring_[(newest_ + 1) % rules_.samples * pose_.size()]; }
  // Appends the same, shifted in time to end where `other` does. Its first or last pose fills the rest.
  void cut_beside(const Window& other, std::vector<float>& out) const;

 private:
  void sample(double until, const float* pose, double seen);
  double time_of(uint64_t sample) const { return first_ + static_cast<double>(sample) * rules_.step(); }

  const Rules& rules_;
  double first_, last_, seen_;
  float size_;
  uint64_t newest_ = 0;
  std::vector<float> pose_;
  std::vector<float> ring_;  // Every sample is there twice, so that a window is contiguous and is never copied here.
  std::vector<double> joint_last_, ring_seen_;
};

}  // namespace edgegcn::detail
