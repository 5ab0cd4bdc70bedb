// From the scores of one person, or one pair, to their events: smoothing, hysteresis and a minimum duration.
#pragma once

#include <cmath>
#include <vector>

#include "input/guard.hpp"
#include "live/excursion.hpp"
#include "live/window.hpp"

namespace edgegcn::detail {

struct Events {
  std::vector<edgegcn_event> started, ended;
  std::vector<const char*> started_doubts, ended_doubts;
};

// There is at most one candidate, which becomes an event once it has lasted its class's `min_duration`.
class Detector {
 public:
  // For one person, `partner` is `track`.
  Detector(const Rules& rules, int64_t track, int64_t partner)
      : rules_(rules), track_(track), partner_(partner), scores_(rules.model.classes) {}

  // Takes the network's probabilities for the window as it is now.
  void update(const Window& window, const double* probabilities, Events& events);
  void close(double time, Events& events);
  void set_verdict(const Verdict& verdict);

  bool is_busy() const { return label_ != kNone; }
  // A hold within an action is the network's to judge, if it has a background class to say that it is over.
  bool may_be_still() const { return is_busy() && rules_.model.background; }
  bool is_proven() const { return proven_; }
  const char* doubt() const { return doubt_; }
  const char* label() const { return confirmed_ ? rules_.model.labels[label_] : nullptr; }
  // Returns the end of what it wrote. A doubt evens out these scores, but not those that events come from.
  double* write_scores(double* out) const;

 private:
  static constexpr size_t kNone = -1;

  void smooth(double time, const double* probabilities);
  // The highest-scoring class that has reached its threshold, or kNone.
  size_t strongest() const;
  bool is_held() const { return confirmed_ && excursion_.is_out(); }
  bool has_faded();
  bool is_outscored_by(size_t label) const;
  void open(size_t label, const Window& window);
  edgegcn_event event(double end) const;

  const Rules& rules_;
  int64_t track_, partner_;
  std::vector<double> scores_;
  const char* doubt_ = nullptr;
  size_t label_ = kNone;
  bool confirmed_ = false, softening_ = false, proven_ = false;
  double scored_at_ = -INFINITY, free_since_ = -INFINITY;
  // Of the candidate. `faded_at_` is when its score fell below the release, or NaN while it is above.
  double opened_at_ = 0, start_ = 0, faded_at_ = NAN, total_ = 0, count_ = 0;
  Excursion excursion_;
};

}  // namespace edgegcn::detail
