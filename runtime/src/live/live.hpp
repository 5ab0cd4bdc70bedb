// Recognising the actions of people who come and go: what the C handle points to.
#pragma once

#include "live/scorer.hpp"
#include "live/tracks.hpp"

namespace edgegcn::detail {

class Live {
 public:
  Live(const Recognizer& recognizer, const Settings& settings);
  Live(const Live&) = delete;

  edgegcn_update push(double time, const edgegcn_pose* poses, size_t count);
  edgegcn_update finish();
  edgegcn_doubts doubts() const;

 private:
  bool is_well_formed(const edgegcn_pose& pose) const;
  bool advance_clock(double time);
  void extend(Track& track, double time, float* pose);
  void admit(std::vector<Newcomer>& newcomers, double time);
  void retire(const std::vector<Track*>& tracks);
  edgegcn_update publish();
  void warn(const std::string& message) const { recognizer_.guard().log.say(EDGEGCN_LOG_WARNING, message); }

  const Recognizer& recognizer_;
  const Rules rules_;
  const std::string wrong_shape_, no_room_;
  Tracks tracks_;
  Scorer scorer_;
  double clock_ = -INFINITY;
  bool clock_doubted_ = false, shape_proven_ = false;
  uint64_t long_gaps_ = 0;
  std::vector<float> pose_;
  Events pending_, published_;  // Apart, so that a push that fails loses no event.
  std::vector<edgegcn_track> states_;
  std::vector<double> scores_;
  std::vector<const char*> state_doubts_;
  std::vector<edgegcn_ignored> ignored_;
};

}  // namespace edgegcn::detail
