// From one track's scores to its events: smoothing, hysteresis and a minimum duration.
#pragma once

#include <cmath>
#include <vector>

#include "input/guard.hpp"
#include "live/settings.hpp"

namespace edgegcn::detail {

struct Events {
  std::vector<edgegcn_event> started, ended;
  std::vector<const char*> started_doubts, ended_doubts;
};

// A track has at most one candidate, which becomes an event once it has lasted `min_duration`.
class Detector {
 public:
  Detector(int64_t track, const edgegcn_description& model, const Settings& settings)
      : track_(track), model_(model), settings_(settings), scores_(model.classes) {}

  void update(double time, const double* probabilities, Events& events);
  void close(double time, Events& events);
  // A hold within an action is the network's to judge, if it has a background class to say that it is over.
  bool may_be_still() const { return label_ != kNone && model_.background; }
  void set_verdict(const Verdict& verdict);
  const char* doubt() const { return doubt_; }
  edgegcn_track state() const {
    return {track_, confirmed_ ? model_.labels[label_] : nullptr, (hedging_ ? hedged_ : scores_).data()};
  }

 private:
  static constexpr size_t kNone = -1;

  void open(double time);
  edgegcn_event event(double end) const;

  int64_t track_;
  const edgegcn_description& model_;
  const Settings& settings_;
  // A doubt evens out the scores that callers see, but not those that events come from: no fall is dropped.
  std::vector<double> scores_, hedged_;
  const char* doubt_ = nullptr;
  size_t label_ = kNone;
  bool confirmed_ = false, hedging_ = false;
  double scored_at_ = -INFINITY, start_ = 0, total_ = 0, count_ = 0;
};

}  // namespace edgegcn::detail
