// The people in view: who a pushed id belongs to, and who is near whom.
#pragma once

#include <memory>
#include <unordered_map>

#include "live/track.hpp"

namespace edgegcn::detail {

// A pose under an id that no track has.
struct Newcomer {
  int64_t id;
  std::vector<float> pose;
};

class Tracks {
 public:
  explicit Tracks(const Rules& rules) : rules_(rules) {}

  // In order of arrival.
  const std::vector<std::unique_ptr<Track>>& all() const { return all_; }
  Track* pushed_as(int64_t id) const { return find(by_pushed_id_, id); }
  // The track that first had this id, and has since been pushed under another.
  Track* once_called(int64_t id) const { return find(renamed_, id); }

  void add(int64_t id, double time, const float* pose);
  // Ends their events, and frees them.
  void remove(const std::vector<Track*>& tracks, Events& events);
  // For each newcomer, null or the track that it continues: one that is missing from this frame, from the same place.
  std::vector<Track*> continued_by(const std::vector<Newcomer>& newcomers, double time) const;
  void rename(Track& track, int64_t id);
  // Two people are partners while each is the other's nearest, and for as long as an event of theirs lasts.
  void choose_partner(Track& track, Events& events);

 private:
  using Index = std::unordered_map<int64_t, Track*>;

  static Track* find(const Index& index, int64_t id);
  Track* nearest_to(const Track& track) const;
  void separate(Track& track, Events& events);

  const Rules& rules_;
  std::vector<std::unique_ptr<Track>> all_;
  Index by_pushed_id_, renamed_;
};

}  // namespace edgegcn::detail
