#include "live/live.hpp"

#include <algorithm>
#include <utility>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

constexpr char kLate[] = "its time is not after that of its last pose";
// A crowd does not fit the cache, so a track is fetched this many poses before its turn.
constexpr size_t kAhead = 4;
// So many frames in a row, each more than max_gap after the last, are no accident.
constexpr uint64_t kSuspectGaps = 10;

template <typename Wanted>
std::vector<Track*> those_of(const Tracks& tracks, Wanted is_wanted) {
  std::vector<Track*> found;
  for (const auto& track : tracks.all()) {
    if (is_wanted(*track)) found.push_back(track.get());
  }
  return found;
}

}  // namespace

Live::Live(const Recognizer& recognizer, const Settings& settings)
    : recognizer_(recognizer),
      rules_(recognizer, settings),
      wrong_shape_(concat("expected [", rules_.format.joints, ", ", rules_.format.channels(), "] numbers (",
                          rules_.format.layout, ")")),
      no_room_(concat("there are already ", settings.max_tracks, " tracks (see max_tracks)")),
      tracks_(rules_),
      scorer_(recognizer, rules_),
      pose_(rules_.format.pose_floats()) {
  if (!rules_.model.background) {
    warn(
        "this model has no background class, so it may take any movement for one of its actions, and stillness for "
        "none (see min_motion); `edgegcn train --live` trains one for live use");
  }
  if (rules_.model.persons > 1 && !rules_.has_profile && !settings.pair_distance) {
    warn(
        "this model takes two people, but does not say which actions need both, so each is scored alone; set "
        "pair_distance to about 2 to score neighbours together, or use `edgegcn train --live`");
  }
}

edgegcn_update Live::push(double time, const edgegcn_pose* poses, size_t count) {
  check_time(time);
  shape_proven_ = shape_proven_ || std::any_of(poses, poses + count, [&](auto& pose) { return is_well_formed(pose); });
  if (count && !shape_proven_) {
    fail(EDGEGCN_INPUT_ERROR, "track ", poses->track, ": ", wrong_shape_, "; got ",
         poses->keypoints ? concat("shape [", poses->joints, ", ", poses->channels, "]") : "NULL");
  }
  ignored_.clear();
  const bool stray = !advance_clock(time);
  const double max_gap = rules_.settings.max_gap + kSlack;
  retire(those_of(tracks_, [&](Track& track) { return !stray && std::abs(time - track.window.last()) > max_gap; }));

  // Looking the tracks up in a loop of its own lets the cache misses overlap.
  std::vector<Track*> known(count), jumped;
  for (size_t row = 0; row < count; ++row) known[row] = tracks_.pushed_as(poses[row].track);
  std::vector<Newcomer> newcomers;
  for (size_t row = 0; row < count; ++row) {
    if (row + kAhead < count && known[row + kAhead]) known[row + kAhead]->window.prefetch();
    const edgegcn_pose& pose = poses[row];
    if (!is_well_formed(pose)) {
      ignored_.push_back({pose.track, wrong_shape_.c_str()});
      continue;
    }
    if (!clean(pose.keypoints, rules_.format, pose_.data())) continue;
    recognizer_.guard().prepare(pose_.data(), 1);
    Track* track = known[row];
    if (stray || (track && time <= track->pushed_at)) {
      ignored_.push_back({pose.track, kLate});
    } else if (track && !track->window.jumped(time, pose_.data())) {
      extend(*track, time, pose_.data());
    } else {
      if (track) jumped.emplace_back(track)->pushed_at = time;
      newcomers.push_back({pose.track, pose_});
    }
  }
  retire(jumped);
  admit(newcomers, time);

  const auto is_due = [&](Track& track) { return track.window.last() == time && time >= track.due - kSlack; };
  const std::vector<Track*> due = those_of(tracks_, is_due);
  for (Track* track : due) {
    const double rate = rules_.settings.rate;
    track->due += (std::floor(std::max(time - track->due + kSlack, 0.0) * rate) + 1) / rate;
    if (rules_.scores_pairs) tracks_.choose_partner(*track, pending_);
  }
  scorer_.score(due, pending_);
  return publish();
}

edgegcn_update Live::finish() {
  ignored_.clear();
  retire(those_of(tracks_, [](Track&) { return true; }));
  clock_ = -INFINITY;
  return publish();
}

bool Live::is_well_formed(const edgegcn_pose& pose) const {
  return pose.keypoints && pose.joints == rules_.format.joints && pose.channels == rules_.format.channels();
}

// False for a stray frame from long ago. A second such frame in a row means that the clock has been set back.
bool Live::advance_clock(double time) {
  if (time != clock_) long_gaps_ = time - clock_ > rules_.settings.max_gap && clock_ > -INFINITY ? long_gaps_ + 1 : 0;
  if (time != clock_ && long_gaps_ == kSuspectGaps) {
    warn("frames are more than max_gap apart, so nobody can be followed; expected times in seconds, not milliseconds");
  }
  clock_doubted_ = time < clock_ - rules_.settings.max_gap && !clock_doubted_;
  if (!clock_doubted_) clock_ = time;
  return !clock_doubted_;
}

void Live::extend(Track& track, double time, float* pose) {
  track.window.add(time, pose);
  track.pushed_at = time;
}

void Live::admit(std::vector<Newcomer>& newcomers, double time) {
  if (newcomers.empty()) return;
  const std::vector<Track*> continued = tracks_.continued_by(newcomers, time);
  std::vector<Newcomer*> strangers;
  for (size_t row = 0; row < newcomers.size(); ++row) {
    if (continued[row] && !tracks_.pushed_as(newcomers[row].id)) {
      tracks_.rename(*continued[row], newcomers[row].id);
      extend(*continued[row], time, newcomers[row].pose.data());
    } else {
      strangers.push_back(&newcomers[row]);
    }
  }
  for (const Newcomer* stranger : strangers) {
    // Events name a track by its first id, so the track must end when somebody else takes that.
    if (Track* namesake = tracks_.once_called(stranger->id)) retire({namesake});
    if (tracks_.pushed_as(stranger->id)) {
      ignored_.push_back({stranger->id, kLate});
    } else if (tracks_.all().size() == rules_.settings.max_tracks) {
      ignored_.push_back({stranger->id, no_room_.c_str()});
    } else {
      tracks_.add(stranger->id, time, stranger->pose.data());
    }
  }
}

// Scores what is left of each track first, with its last pose held: a tracker often loses a person just as they fall.
void Live::retire(const std::vector<Track*>& tracks) {
  if (tracks.empty()) return;
  std::vector<Track*> unfinished;
  do {
    unfinished.clear();
    for (Track* track : tracks) {
      if (track->due > track->window.last() + rules_.lookahead + kSlack) continue;
      track->window.hold(track->due);
      track->due += 1 / rules_.settings.rate;
      unfinished.push_back(track);
    }
    scorer_.score(unfinished, pending_);
  } while (!unfinished.empty());
  tracks_.remove(tracks, pending_);
}

edgegcn_doubts Live::doubts() const {
  return {state_doubts_.data(), published_.started_doubts.data(), published_.ended_doubts.data()};
}

edgegcn_update Live::publish() {
  states_.clear();
  state_doubts_.clear();
  scores_.resize(tracks_.all().size() * rules_.model.classes);
  double* scores = scores_.data();
  for (const auto& track : tracks_.all()) {
    const Detector* pair = track->pair();
    const bool shows_pair = pair && (pair->is_busy() || !rules_.scores_singles || !rules_.has_profile);
    const Detector& shown = shows_pair ? *pair : track->alone;
    states_.push_back({track->id, shown.label(), scores, track->pushed_as});
    state_doubts_.push_back(track->hidden ? "hidden" : shown.doubt());
    scores = shown.write_scores(scores);
  }
  published_ = std::exchange(pending_, {});
  const auto &started = published_.started, &ended = published_.ended;
  return {states_.data(), states_.size(),  started.data(),  started.size(),           ended.data(),
          ended.size(),   ignored_.data(), ignored_.size(), scorer_.windows_scored(), scorer_.other_units()};
}

}  // namespace edgegcn::detail
