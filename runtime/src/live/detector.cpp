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
// The exercises' summed score that proposes a candidate, and one exercise's score that names it without waiting.
constexpr double kProposedFrom = 0.5, kNamedFrom = 0.85;
// Repetitions that are at most this many windows apart need only this share of their threshold.
constexpr double kRepeatedWithin = 0.5, kRepeatedShare = 0.7;

}  // namespace

void Detector::update(const Window& window, const double* probabilities, Events& events) {
  const double time = window.moment();
  smooth(time, probabilities);
  const size_t best = strongest();
  if (is_busy() && is_exercise(label_)) excursion_.follow(time, window.pose_at_moment(), rules_.format);
  if (excursion_.has_repeated()) {
    faded_at_ = excursion_.turned_at();
    close(time, events);
  } else if (is_busy() && (has_faded() || is_outscored_by(best))) {
    if (best != kNone) make_room(time);
    close(time, events);
  }
  if (!is_busy() && best != kNone) open(best, window);
  if (!is_busy() && rules_.has_returns && probabilities[rules_.background] >= kRestingFrom) {
    excursion_.rest_at(window.pose_at_moment(), rules_.format);
  }
  if (!is_busy() || !std::isnan(faded_at_)) return;
  add_evidence();
  if (!is_exercise(label_) || is_sure() || excursion_.is_returning()) confirm_if_due(time, events);
}

void Detector::smooth(double time, const double* probabilities) {
  const double kept = rules_.settings.smoothing ? std::exp((scored_at_ - time) / rules_.settings.smoothing) : 0;
  for (size_t label = 0; label < scores_.size(); ++label) {
    scores_[label] = probabilities[label] + kept * (scores_[label] - probabilities[label]);
  }
  scored_at_ = time;
}

bool Detector::applies(size_t label) const {
  return partner_ == track_ ? rules_.actions[label].by_one : rules_.actions[label].by_two;
}

bool Detector::is_exercise(size_t label) const {
  return rules_.has_returns && rules_.actions[label].returns && applies(label);
}

double Detector::pooled(const std::vector<double>& by_class, size_t label) const {
  if (!is_exercise(label)) return by_class[label];
  double sum = 0;
  for (size_t other = 0; other < by_class.size(); ++other) sum += is_exercise(other) ? by_class[other] : 0;
  return sum;
}

size_t Detector::strongest() const {
  size_t best = kNone;
  for (size_t label = 0; label < scores_.size(); ++label) {
    const Action& action = rules_.actions[label];
    const double least =
        is_exercise(label) ? std::clamp(kProposedFrom, action.release, action.threshold) : action.threshold;
    if (!applies(label) || pooled(scores_, label) < least) continue;
    if (best == kNone || scores_[label] > scores_[best]) best = label;
  }
  return best;
}

// A window cannot tell a long hold at the top of an exercise from standing still, but the way there can.
bool Detector::has_faded() {
  const Action& action = rules_.actions[label_];
  if (pooled(scores_, label_) >= action.release) {
    faded_at_ = NAN;
    return false;
  }
  if (std::isnan(faded_at_) || !excursion_.is_out()) faded_at_ = scored_at_;
  return !excursion_.is_out() || scored_at_ - faded_at_ > kLongestHold * rules_.settings.window;
}

// During an exercise, another one's lead is the same movement, misread. A fall, say, does take over.
bool Detector::is_outscored_by(size_t label) const {
  if (!rules_.has_profile || label == kNone || scores_[label] <= scores_[label_]) return false;
  if (scores_[label] < rules_.actions[label].threshold) return false;
  return !(is_exercise(label) && is_exercise(label_));
}

// An action that follows at once has its head start too, unless that would leave this one shorter than it must be.
void Detector::make_room(double time) {
  const double earliest = opened_at_ + rules_.actions[label_].min_duration;
  faded_at_ = std::min(std::max(time - head_start(), earliest), std::isnan(faded_at_) ? time : faded_at_);
}

double Detector::head_start() const { return rules_.has_profile ? kHeadStart * rules_.lookahead : 0; }

void Detector::open(size_t label, const Window& window) {
  label_ = label;
  opened_at_ = scored_at_;
  start_ = std::min(std::max({opened_at_ - head_start(), free_since_, window.first()}), opened_at_);
  count_ = 0;
  std::fill(totals_.begin(), totals_.end(), 0);
  std::fill(peaks_.begin(), peaks_.end(), 0);
  if (is_exercise(label)) excursion_.follow(opened_at_, window.pose_at_moment(), rules_.format);
}

void Detector::add_evidence() {
  ++count_;
  for (size_t label = 0; label < scores_.size(); ++label) {
    totals_[label] += scores_[label];
    peaks_[label] = std::max(peaks_[label], scores_[label]);
  }
  if (confirmed_ || !is_exercise(label_)) return;
  for (size_t label = 0; label < scores_.size(); ++label) {
    if (is_exercise(label) && totals_[label] > totals_[label_]) label_ = label;
  }
}

bool Detector::is_sure() const {
  return scores_[label_] >= kNamedFrom && totals_[label_] >= kNamedFrom * pooled(totals_, label_);
}

bool Detector::has_earned(double share_of_threshold, double time) const {
  const Action& action = rules_.actions[label_];
  return peaks_[label_] >= share_of_threshold * action.threshold && time - opened_at_ >= action.min_duration - kSlack;
}

void Detector::confirm_if_due(double time, Events& events) {
  const bool repeats =
      previous_.label == label_ && start_ - previous_.event.end <= kRepeatedWithin * rules_.settings.window;
  if (confirmed_ || !has_earned(repeats ? kRepeatedShare : 1, time)) return;
  if (repeats && !previous_.is_announced) {
    announce(previous_.event, events);
    report(previous_.event, events);
  }
  confirmed_ = true;
  announce(event(NAN), events);
}

void Detector::announce(edgegcn_event event, Events& events) const {
  event.end = NAN;
  events.started.push_back(event);
  events.started_doubts.push_back(doubt_);
}

void Detector::report(const edgegcn_event& event, Events& events) const {
  events.ended.push_back(event);
  events.ended_doubts.push_back(doubt_);
}

void Detector::close(double time, Events& events) {
  const double end = std::isnan(faded_at_) ? std::max(time, start_) : faded_at_;
  if (is_busy() && is_exercise(label_)) {
    confirm_if_due(end, events);
    if (confirmed_ || has_earned(kRepeatedShare, end)) {
      previous_ = {label_, event(end), confirmed_};
      free_since_ = end;
    }
  }
  if (confirmed_) {
    previous_.is_announced = true;  // It is too late for an earlier repetition, as events come in order.
    free_since_ = end;
    report(event(end), events);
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
  const double mean = totals_[label_] / count_;
  return {track_, rules_.model.labels[label_], start_, end, doubt_ ? softened(mean, scores_.size()) : mean, partner_};
}

}  // namespace edgegcn::detail
