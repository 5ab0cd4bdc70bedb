#include "live/live.hpp"

#include <algorithm>
#include <utility>

#include "failure.hpp"
#include "live/poses.hpp"

namespace edgegcn::detail {
namespace {

constexpr char kLate[] = "its time is not after that of its last pose";
// Seconds. Beyond it, a double cannot tell one frame's time from the next precisely enough.
constexpr double kMaxTime = 1e11;
// A crowd does not fit the cache, so a track is fetched this many poses before its turn.
constexpr size_t kAhead = 4;

void softmax(const float* logits, std::vector<double>& out) {
  const double largest = *std::max_element(logits, logits + out.size());
  double total = 0;
  for (size_t label = 0; label < out.size(); ++label) total += out[label] = std::exp(logits[label] - largest);
  for (double& odds : out) odds /= total;
}

WindowPlan plan_for(const Recognizer& recognizer, const Settings& settings) {
  const ClipFormat& format = recognizer.format();
  return {format, settings, window_samples(format, recognizer.description.fps, settings.window)};
}

}  // namespace

Live::Live(const Recognizer& recognizer, const Settings& settings)
    : recognizer_(recognizer),
      plan_(plan_for(recognizer, checked(settings))),
      wrong_shape_(concat("expected [", plan_.format.joints, ", ", plan_.format.channels(), "] numbers (",
                          plan_.format.layout, ")")),
      no_room_(concat("there are already ", settings.max_tracks, " tracks (see max_tracks)")),
      pose_(plan_.format.pose_floats()) {
  const edgegcn_description& model = recognizer.description;
  for (size_t label = 0; label < model.classes; ++label)
    idle_scores_.push_back(model.labels[label] == model.background);
}

edgegcn_update Live::push(double time, const edgegcn_pose* poses, size_t count) {
  if (!(std::abs(time) <= kMaxTime)) {
    fail(EDGEGCN_INPUT_ERROR, "expected a time in seconds within ±", kMaxTime, ", got ", time);
  }
  shape_proven_ = shape_proven_ || std::any_of(poses, poses + count, [&](auto& pose) { return is_well_formed(pose); });
  if (count && !shape_proven_) {
    fail(EDGEGCN_INPUT_ERROR, "track ", poses->track, ": ", wrong_shape_, "; got ",
         poses->keypoints ? concat("shape [", poses->joints, ", ", poses->channels, "]") : "NULL");
  }
  ignored_.clear();
  const bool stray = is_stray(time);
  std::vector<Track*> lost, jumped;
  for (const auto& track : tracks_) {
    if (!stray && std::abs(time - track->window.last()) > plan_.settings.max_gap + kSlack) lost.push_back(track.get());
  }
  retire(lost);

  std::vector<const edgegcn_pose*> newcomers;
  std::vector<Due> due;
  const std::vector<Track*> known = look_up(poses, count);
  for (size_t row = 0; row < count; ++row) {
    if (row + kAhead < count && known[row + kAhead]) known[row + kAhead]->window.prefetch();
    const edgegcn_pose* pose = poses + row;
    if (!is_well_formed(*pose)) {
      ignored_.push_back({pose->track, wrong_shape_.c_str()});
      continue;
    }
    if (!clean(pose->keypoints, plan_.format, pose_.data())) continue;
    recognizer_.guard().prepare(pose_.data(), 1);
    Track* track = known[row];
    if (stray || (track && time <= track->pushed_at)) {
      ignored_.push_back({pose->track, kLate});
    } else if (track && !track->window.jumped(time, pose_.data())) {
      track->window.add(time, pose_.data());
      if (time >= track->due - kSlack) due.push_back({track, time});
    } else {
      if (track) jumped.push_back(track);
      newcomers.push_back(pose);
    }
    if (track && !stray) track->pushed_at = std::max(track->pushed_at, time);
  }
  retire(jumped);
  for (const edgegcn_pose* pose : newcomers) admit(time, *pose);
  score(due);
  return publish();
}

edgegcn_update Live::finish() {
  ignored_.clear();
  std::vector<Track*> all;
  for (const auto& track : tracks_) all.push_back(track.get());
  retire(all);
  clock_ = -INFINITY;
  return publish();
}

// In a loop of its own, where the cache misses overlap.
std::vector<Live::Track*> Live::look_up(const edgegcn_pose* poses, size_t count) const {
  std::vector<Track*> known(count);
  for (size_t row = 0; row < count; ++row) {
    if (const auto found = by_id_.find(poses[row].track); found != by_id_.end()) known[row] = found->second;
  }
  return known;
}

bool Live::is_well_formed(const edgegcn_pose& pose) const {
  return pose.keypoints && pose.joints == plan_.format.joints && pose.channels == plan_.format.channels();
}

// One push from long ago is a stray frame. A second in a row means that the clock has been set back.
bool Live::is_stray(double time) {
  clock_doubted_ = time < clock_ - plan_.settings.max_gap && !clock_doubted_;
  if (!clock_doubted_) clock_ = time;
  return clock_doubted_;
}

void Live::admit(double time, const edgegcn_pose& pose) {
  if (by_id_.count(pose.track)) return ignored_.push_back({pose.track, kLate});
  if (tracks_.size() == plan_.settings.max_tracks) return ignored_.push_back({pose.track, no_room_.c_str()});
  clean(pose.keypoints, plan_.format, pose_.data());
  recognizer_.guard().prepare(pose_.data(), 1);
  tracks_.push_back(std::make_unique<Track>(Track{{plan_, time, pose_.data()},
                                                  {pose.track, recognizer_.description, plan_.settings},
                                                  time,
                                                  time + plan_.settings.window / 2,
                                                  false,
                                                  false}));
  by_id_[pose.track] = tracks_.back().get();
}

// Scores what is left of each track first: a tracker often loses a person just as they fall.
void Live::retire(const std::vector<Track*>& tracks) {
  if (tracks.empty()) return;
  std::vector<Due> left;
  do {
    left.clear();
    for (Track* track : tracks) {
      if (track->due > track->window.last() + plan_.settings.window / 2 + kSlack) continue;
      track->window.hold(track->due);
      left.push_back({track, track->due});
    }
    score(left);
  } while (!left.empty());
  for (Track* track : tracks) {
    track->detector.close(track->window.last(), pending_);
    by_id_.erase(track->detector.state().track);
    track->retired = true;
  }
  tracks_.erase(std::remove_if(tracks_.begin(), tracks_.end(), [](auto& one) { return one->retired; }), tracks_.end());
}

void Live::score(const std::vector<Due>& due) {
  if (due.empty()) return;
  const ClipFormat& format = plan_.format;
  const double rate = plan_.settings.rate;
  std::vector<bool> worthy;
  std::vector<std::vector<float>> refitted;
  std::vector<FittedClip> clips;
  for (const auto& [track, now] : due) {
    track->due += (std::floor(std::max(now - track->due + kSlack, 0.0) * rate) + 1) / rate;
    worthy.push_back(track->window.is_worth_scoring(track->detector.may_be_still()));
    if (!worthy.back()) continue;
    const edgegcn_clip clip{track->window.cut(), 1, plan_.samples, format.joints, format.channels()};
    clips.push_back(
        {format.fit == Fit::resample ? clip.keypoints : refitted.emplace_back(fit_clip(clip, format)).data(), 1});
  }
  std::vector<double> probabilities(recognizer_.description.classes);
  std::vector<float> logits(clips.size() * probabilities.size());
  recognizer_.logits(clips, logits.data());
  windows_scored_ += clips.size();
  std::vector<Verdict> verdicts;
  std::vector<int64_t> judged;
  for (size_t index = 0, row = 0; index < due.size(); row += worthy[index++]) {
    Track& track = *due[index].track;
    if (worthy[index]) {
      const float* own = &logits[row * probabilities.size()];
      const Verdict verdict = judge(track, clips[row], own);
      const bool usable = verdict.kind != Verdict::units && verdict.kind != Verdict::overflow;
      usable ? softmax(own, probabilities) : std::fill(probabilities.begin(), probabilities.end(), 0);
      if (!track.proven || !usable) {
        verdicts.push_back(verdict);
        judged.push_back(track.detector.state().track);
      }
      track.proven = track.proven || verdict.kind == Verdict::ordinary;
      track.detector.set_verdict(verdict);
    }
    track.detector.update(track.window.middle(), (worthy[index] ? probabilities : idle_scores_).data(), pending_);
  }
  warnings_.report(recognizer_.guard(), verdicts, [&](size_t row) { return concat("track ", judged[row]); });
}

Verdict Live::judge(const Track& track, const FittedClip& clip, const float* logits) const {
  const Verdict verdict = track.proven ? Verdict{} : recognizer_.guard().judge(clip);
  const auto is_finite = [](float logit) { return std::isfinite(logit); };
  const bool overflows = !std::all_of(logits, logits + recognizer_.description.classes, is_finite);
  return overflows && verdict.kind != Verdict::units ? Verdict{Verdict::overflow} : verdict;
}

edgegcn_doubts Live::doubts() const {
  return {state_doubts_.data(), published_.started_doubts.data(), published_.ended_doubts.data()};
}

edgegcn_update Live::publish() {
  states_.clear();
  state_doubts_.clear();
  for (const auto& track : tracks_) {
    states_.push_back(track->detector.state());
    state_doubts_.push_back(track->detector.doubt());
  }
  published_ = std::exchange(pending_, {});
  const auto &started = published_.started, &ended = published_.ended;
  return {states_.data(), states_.size(),  started.data(),  started.size(), ended.data(),
          ended.size(),   ignored_.data(), ignored_.size(), windows_scored_};
}

}  // namespace edgegcn::detail
