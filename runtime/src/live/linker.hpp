// The tracker: gives ids to poses that have none.
#pragma once

#include <cstdint>
#include <vector>

#include "live/poses.hpp"

namespace edgegcn::detail {

// Predicts where each known person is by now, and matches a frame's poses to those places for the least total cost.
class Linker {
 public:
  // `points` is [count, joints, dimensions], and `ids` gets an entry for each pose.
  void link(double time, const float* points, size_t count, size_t joints, size_t dimensions, int64_t* ids);

 private:
  struct Sighting {
    std::vector<float> pose;
    Point centre;
    double radius;
  };
  struct Person {
    int64_t id;
    double time;
    Sighting last;  // Its radius is the largest of late, since a pose that an estimator gets wrong often collapses.
    Point velocity;
    double velocity_weight;  // From 0, before any movement has been seen, towards 1.
  };

  void forget(double time);
  double cost(const Person& person, const Sighting& sighting, double time) const;
  void move(Person& person, Sighting sighting, double time) const;

  ClipFormat format_{};
  std::vector<Person> persons_;
  int64_t next_id_ = 0;
};

}  // namespace edgegcn::detail
