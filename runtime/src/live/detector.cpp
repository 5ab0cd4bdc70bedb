#include "live/detector.hpp"

#include <algorithm>

namespace edgegcn::detail {
namespace {

// An action has begun somewhat before its score reaches the threshold. This is a share of the lookahead.
constexpr double kHeadStart = 0.4;
// In windows: how long an out-and-back action may be held, with its score gone, before it counts as over.
constexpr double kLongestHold = 3;
// The background score from which a pose counts as one of rest.
constexpr double kRestingFrom = 0.7;

}  // namespace

void Detector::update(const Window& window, const double* probabilities, Events& events) {
  const double time = window.moment();
  smooth(time, probabilities);
  const size_t best = strongest();
  if (is_busy() && rules_.actions[label_].returns) excursion_.follow(time, window.pose_at_moment(), rules_.format);
  if (confirmed_ && excursion_.has_repeated()) {
    faded_at_ = excursion_.turned_at();
    close(time, events);
  } else if (is_busy() && (has_faded() || is_outscored_by(best))) {
    close(time, events);
  }
  if (!is_busy() && best != kNone) open(best, window);
  if (!is_busy() && rules_.has_returns && probabilities[rules_.background] >= kRestingFrom) {
    excursion_.rest_at(window.pose_at_moment(), rules_.format);
  }
  if (!is_busy() || !std::isnan(faded_at_)) return;
  total_ += scores_[label_];
  ++count_;
  if (!confirmed_ && time - opened_at_ >= rules_.actions[label_].min_duration - kSlack) {
    confirmed_ = true;
    events.started.push_back(event(NAN));
    events.started_doubts.push_back(doubt_);
  }
}

void Detector::smooth(double time, const double* probabilities) {
  const double kept = rules_.settings.smoothing ? std::exp((scored_at_ - time) / rules_.settings.smoothing) : 0;
  for (size_t label = 0; label < scores_.size(); ++label) {
    scores_[label] = probabilities[label] + kept * (scores_[label] - probabilities[label]);
  }
  scored_at_ = time;
}

size_t Detector::strongest() const {
  size_t best = kNone;
  for (size_t label = 0; label < scores_.size(); ++label) {
    const Action& action = rules_.actions[label];
    if (!(partner_ == track_ ? action.by_one : action.by_two) || scores_[label] < action.threshold) continue;
    if (best == kNone || scores_[label] > scores_[best]) best = label;
  }
  return best;
}

// A window cannot tell a long hold at the top of an exercise from standing still, but the way there can.
bool Detector::has_faded() {
  const Action& action = rules_.actions[label_];
  if (scores_[label_] >= action.release) {
    faded_at_ = NAN;
    return false;
  }
  if (std::isnan(faded_at_) || !is_held()) faded_at_ = scored_at_;
  return !is_held() || scored_at_ - faded_at_ > kLongestHold * rules_.settings.window;
}

// During a hold, another exercise's lead is the same movement, misread. Anything else, such as a fall, takes over.
bool Detector::is_outscored_by(size_t label) const {
  if (!rules_.has_profile || label == kNone || scores_[label] <= scores_[label_]) return false;
  return !(is_held() && rules_.actions[label].returns);
}

void Detector::open(size_t label, const Window& window) {
  label_ = label;
  opened_at_ = scored_at_;
  const double head_start = rules_.has_profile ? kHeadStart * rules_.lookahead : 0;
  start_ = std::min(std::max({opened_at_ - head_start, free_since_, window.first()}), opened_at_);
  total_ = count_ = 0;
  if (rules_.actions[label].returns) excursion_.follow(opened_at_, window.pose_at_moment(), rules_.format);
}

void Detector::close(double time, Events& events) {
  if (confirmed_) {
    free_since_ = std::isnan(faded_at_) ? std::max(time, start_) : faded_at_;
    events.ended.push_back(event(free_since_));
    events.ended_doubts.push_back(doubt_);
  }
  label_ = kNone;
  confirmed_ = false;
  faded_at_ = NAN;
  excursion_.restart();
}

void Detector::set_verdict(const Verdict& verdict) {
  doubt_ = verdict.doubt();
  softening_ = doubt_ && verdict.kind != Verdict::units && verdict.kind != Verdict::overflow;
  proven_ = proven_ || verdict.kind == Verdict::ordinary;
}

double* Detector::write_scores(double* out) const {
  for (double score : scores_) *out++ = softening_ ? softened(score, scores_.size()) : score;
  return out;
}

edgegcn_event Detector::event(double end) const {
  const double mean = total_ / count_;
  return {track_, rules_.model.labels[label_], start_, end, doubt_ ? softened(mean, scores_.size()) : mean, partner_};
}

}  // namespace edgegcn::detail
