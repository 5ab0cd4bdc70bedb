// Runs the windows that are due through the network in one batch, and hands the results to their detectors.
#pragma once

#include <string>

#include "live/track.hpp"

namespace edgegcn::detail {

class Scorer {
 public:
  Scorer(const Recognizer& recognizer, const Rules& rules);

  void score(const std::vector<Track*>& tracks, Events& events);
  uint64_t windows_scored() const { return windows_scored_; }
  // What is wrong, for as long as every window has been in other units than the model's. Otherwise null.
  const char* other_units() const { return other_units_.empty() ? nullptr : other_units_.c_str(); }

 private:
  // A window that needs the network.
  struct Job {
    const Track* track;
    Detector* detector;
  };

  void note_hidden(Track& track);
  void prepare(Track& track, Detector& detector, Events& events);
  FittedClip clip_of(const Track& track, const Track* partner);
  Verdict judge(const Detector& detector, const FittedClip& clip, const float* logits) const;

  const Recognizer& recognizer_;
  const Rules& rules_;
  std::vector<double> idle_, zeros_;
  std::vector<Job> jobs_;
  std::vector<FittedClip> clips_;
  std::vector<std::vector<float>> refitted_;  // The keypoints of those clips that are not a window's own.
  uint64_t windows_scored_ = 0, times_hidden_ = 0;
  std::string other_units_;
  Warnings warnings_;
};

}  // namespace edgegcn::detail
