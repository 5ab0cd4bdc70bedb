#include "live/tracks.hpp"

#include <algorithm>

#include "live/assignment.hpp"

namespace edgegcn::detail {
namespace {

// In sizes, and sizes a second: how near a new id must appear to where an old one vanished.
constexpr double kSamePlace = 0.12, kSamePlaceSpeed = 0.3;
// With more pairs of new and missing ids than this, the ids mean nothing, and comparing them all would stall a push.
constexpr size_t kMostComparisons = 256 * 256;

bool is_engaged(const Track& track) { return track.pair() && track.pair()->is_busy(); }

}  // namespace

Track* Tracks::find(const Index& index, int64_t id) {
  const auto found = index.find(id);
  return found == index.end() ? nullptr : found->second;
}

void Tracks::add(int64_t id, double time, const float* pose) {
  all_.push_back(std::make_unique<Track>(rules_, id, time, pose));
  by_pushed_id_[id] = all_.back().get();
}

void Tracks::remove(const std::vector<Track*>& tracks, Events& events) {
  for (Track* track : tracks) {
    separate(*track, events);
    track->alone.close(track->window.last(), events);
    by_pushed_id_.erase(track->pushed_as);
    renamed_.erase(track->id);
    track->retired = true;
  }
  all_.erase(std::remove_if(all_.begin(), all_.end(), [](auto& one) { return one->retired; }), all_.end());
}

std::vector<Track*> Tracks::continued_by(const std::vector<Newcomer>& newcomers, double time) const {
  std::vector<Track*> missing, continued(newcomers.size());
  for (const auto& track : all_) {
    if (track->pushed_at < time) missing.push_back(track.get());
  }
  if (missing.empty() || missing.size() * newcomers.size() > kMostComparisons) return continued;
  std::vector<double> costs;
  for (const Newcomer& newcomer : newcomers) {
    for (const Track* track : missing) {
      const double reach = kSamePlace + kSamePlaceSpeed * (time - track->window.last());
      costs.push_back(track->window.moved(newcomer.pose.data()).value_or(INFINITY) / reach);
    }
  }
  const std::vector<size_t> matches = assign(costs, newcomers.size(), missing.size(), 1);
  for (size_t row = 0; row < matches.size(); ++row) {
    if (matches[row] != kUnassigned) continued[row] = missing[matches[row]];
  }
  return continued;
}

void Tracks::rename(Track& track, int64_t id) {
  by_pushed_id_.erase(track.pushed_as);
  by_pushed_id_[track.pushed_as = id] = &track;
  renamed_.erase(track.id);
  if (id != track.id) renamed_[track.id] = &track;
}

void Tracks::choose_partner(Track& track, Events& events) {
  if (is_engaged(track)) return;
  Track* nearest = nearest_to(track);
  if (nearest && nearest_to(*nearest) != &track) nearest = nullptr;
  if (nearest == track.partner) return;
  separate(track, events);
  if (!nearest) return;
  separate(*nearest, events);
  track.partner = nearest;
  nearest->partner = &track;
  Track& first =
      **std::find_if(all_.begin(), all_.end(), [&](auto& one) { return one.get() == &track || one.get() == nearest; });
  first.together.emplace(rules_, first.id, first.partner->id);
}

Track* Tracks::nearest_to(const Track& track) const {
  const Point here = centre_of(track.window.last_pose(), rules_.format);
  Track* nearest = nullptr;
  double least = rules_.settings.pair_distance;
  for (const auto& other : all_) {
    if (other.get() == &track || is_engaged(*other)) continue;
    const double size = std::max(track.window.size(), other->window.size());
    if (const double apart = distance(here, centre_of(other->window.last_pose(), rules_.format)) / size;
        apart < least) {
      least = apart;
      nearest = other.get();
    }
  }
  return nearest;
}

void Tracks::separate(Track& track, Events& events) {
  Track* partner = track.partner;
  if (!partner) return;
  for (Track* one : {&track, partner}) {
    if (one->together) one->together->close(std::min(track.window.last(), partner->window.last()), events);
    one->together.reset();
    one->partner = nullptr;
  }
}

}  // namespace edgegcn::detail
