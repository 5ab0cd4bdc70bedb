#include "live/scorer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

void softmax(const float* logits, std::vector<double>& out) {
  const double largest = *std::max_element(logits, logits + out.size());
  double total = 0;
  for (size_t label = 0; label < out.size(); ++label) total += out[label] = std::exp(logits[label] - largest);
  for (double& odds : out) odds /= total;
}

bool is_power_of_ten(uint64_t count) { return count == 1 || (count % 10 == 0 && is_power_of_ten(count / 10)); }

}  // namespace

Scorer::Scorer(const Recognizer& recognizer, const Rules& rules)
    : recognizer_(recognizer), rules_(rules), zeros_(rules.model.classes) {
  for (size_t label = 0; label < zeros_.size(); ++label) {
    idle_.push_back(rules.model.labels[label] == rules.model.background);
  }
}

void Scorer::score(const std::vector<Track*>& tracks, Events& events) {
  jobs_.clear();
  clips_.clear();
  refitted_.clear();
  for (Track* track : tracks) note_hidden(*track);
  for (Track* track : tracks) {
    prepare(*track, track->alone, events);
    if (track->together) prepare(*track, *track->together, events);
  }
  if (jobs_.empty()) return;

  std::vector<double> probabilities(zeros_.size());
  std::vector<float> logits(jobs_.size() * probabilities.size());
  recognizer_.logits(clips_, logits.data());
  std::vector<Verdict> verdicts;
  std::vector<int64_t> judged;
  size_t in_other_units = 0;
  for (size_t row = 0; row < jobs_.size(); ++row) {
    const auto [track, detector] = jobs_[row];
    const float* own = &logits[row * probabilities.size()];
    const Verdict verdict = judge(*detector, clips_[row], own);
    if (verdict.doubt()) {
      verdicts.push_back(verdict);
      judged.push_back(track->id);
    }
    in_other_units += verdict.kind == Verdict::units;
    detector->set_verdict(verdict);
    const bool usable = verdict.kind != Verdict::units && verdict.kind != Verdict::overflow;
    if (usable) softmax(own, probabilities);
    detector->update(track->window, (usable ? probabilities : zeros_).data(), events);
  }
  const bool never_usable = in_other_units == jobs_.size() && (other_units() || !windows_scored_);
  other_units_ = never_usable ? recognizer_.guard().explain(verdicts[0]) : "";
  windows_scored_ += jobs_.size();
  warnings_.report(recognizer_.guard(), verdicts, [&](size_t row) { return concat("track ", judged[row]); });
}

void Scorer::note_hidden(Track& track) {
  const bool was_hidden = std::exchange(track.hidden, !track.window.is_seen_enough());
  if (was_hidden || !track.hidden || !is_power_of_ten(++times_hidden_)) return;
  const std::string so_far = times_hidden_ > 1 ? concat(" (", times_hidden_, " like it so far)") : "";
  recognizer_.guard().log.say(EDGEGCN_LOG_WARNING,
                              concat("track ", track.id, " cannot be judged", so_far, ": less than ",
                                     100 * rules_.settings.min_seen, "% of their joints are in view (see min_seen)"));
}

// A window that is hidden or idle is settled at once, and costs no call.
void Scorer::prepare(Track& track, Detector& detector, Events& events) {
  const Track* partner = &detector == &track.alone ? nullptr : track.partner;
  if (track.hidden || (partner && partner->hidden)) return detector.update(track.window, zeros_.data(), events);
  // Without a profile, nothing says which classes take two people, so partners are scored only together.
  const bool applies = partner || (rules_.scores_singles && (rules_.has_profile || !track.partner));
  if (applies && (detector.may_be_still() || track.window.is_moving() || (partner && partner->window.is_moving()))) {
    jobs_.push_back({&track, &detector});
    clips_.push_back(clip_of(track, partner));
  } else {
    detector.update(track.window, idle_.data(), events);
  }
}

FittedClip Scorer::clip_of(const Track& track, const Track* partner) {
  const ClipFormat& format = rules_.format;
  if (!partner && format.fit == Fit::resample) return {track.window.cut(), 1};
  std::vector<float> raw;
  track.window.cut_beside(track.window, raw);
  if (partner) partner->window.cut_beside(track.window, raw);
  const edgegcn_clip clip{raw.data(), partner ? 2u : 1u, rules_.samples, format.joints, format.channels()};
  const std::vector<float>& fitted = refitted_.emplace_back(fit_clip(clip, format));
  return {fitted.data(), fitted.size() / format.person_floats()};
}

// One ordinary window proves a track's units, axes and joints, so whoever then falls is never doubted. Until then,
// lying down cannot be told from a camera whose axes are turned.
Verdict Scorer::judge(const Detector& detector, const FittedClip& clip, const float* logits) const {
  Verdict verdict = detector.is_proven() ? Verdict{} : recognizer_.guard().judge(clip);
  if (verdict.kind == Verdict::lying) verdict.kind = Verdict::axes;
  const bool overflows = !std::all_of(logits, logits + zeros_.size(), [](float logit) { return std::isfinite(logit); });
  return overflows && verdict.kind != Verdict::units ? Verdict{Verdict::overflow} : verdict;
}

}  // namespace edgegcn::detail
