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
//
// Exercises, the actions that go out and back, begin alike. So any of them proposes a candidate, and the scores of the
// whole movement name it: at once if they leave no doubt, and otherwise when the body is on its way back.
// Two repetitions in a row vouch for each other, so a weak one may be announced late, when the next is confirmed.
class Detector {
 public:
  // For one person, `partner` is `track`.
  Detector(const Rules& rules, int64_t track, int64_t partner)
      : rules_(rules),
        track_(track),
        partner_(partner),
        scores_(rules.model.classes),
        totals_(scores_),
        peaks_(scores_) {}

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

  struct Repetition {
    size_t label = kNone;
    edgegcn_event event{};
    bool is_announced = false;
  };

  void smooth(double time, const double* probabilities);
  bool applies(size_t label) const;
  bool is_exercise(size_t label) const;
  // A class's own value among `by_class`; or, for an exercise, the sum of every exercise's.
  double pooled(const std::vector<double>& by_class, size_t label) const;
  // The highest-scoring class that may open a candidate, or kNone.
  size_t strongest() const;
  bool has_faded();
  bool is_outscored_by(size_t label) const;
  void make_room(double time);
  double head_start() const;
  void open(size_t label, const Window& window);
  void add_evidence();
  bool is_sure() const;
  bool has_earned(double share_of_threshold, double time) const;
  void confirm_if_due(double time, Events& events);
  void announce(edgegcn_event event, Events& events) const;
  void report(const edgegcn_event& event, Events& events) const;
  edgegcn_event event(double end) const;

  const Rules& rules_;
  int64_t track_, partner_;
  std::vector<double> scores_;
  std::vector<double> totals_, peaks_;  // Of each score, during the candidate.
  const char* doubt_ = nullptr;
  size_t label_ = kNone;
  bool confirmed_ = false, softening_ = false, proven_ = false;
  double scored_at_ = -INFINITY, free_since_ = -INFINITY;
  // Of the candidate. `faded_at_` is when its score fell below the release, or NaN while it is above.
  double opened_at_ = 0, start_ = 0, faded_at_ = NAN, count_ = 0;
  Excursion excursion_;
  Repetition previous_;
};

}  // namespace edgegcn::detail
