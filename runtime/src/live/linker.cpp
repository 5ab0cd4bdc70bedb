#include "live/linker.hpp"

#include <algorithm>
#include <cmath>

#include "failure.hpp"
#include "live/assignment.hpp"

namespace edgegcn::detail {
namespace {

constexpr size_t kMaxPoses = 256, kMaxPersons = 1024, kMaxJoints = 1024;
// Seconds.
constexpr double kLostAfter = 2.5, kLongestPrediction = 0.5, kVelocityMemory = 0.15, kRadiusMemory = 2;
// Distances are in radii, of which a body is about three tall, and speeds in radii a second.
// A pose beyond a person's reach is never theirs.
constexpr double kReach = 2, kReachSpeed = 3, kMostReach = 5;
// How far off a prediction usually is: an estimator's jitter, plus a drift that is faster while the velocity is
// unknown.
constexpr double kJitter = 0.15, kDrift = 1, kBlindDrift = 4, kMostError = 1.2;
// About the cost of a match at the limit of the reach, so that a lone pose continues a lone person.
constexpr double kNewPersonCost = 7;

}  // namespace

void Linker::link(double time, const float* points, size_t count, size_t joints, size_t dimensions, int64_t* ids) {
  check_time(time);
  if (count > kMaxPoses) fail(EDGEGCN_INPUT_ERROR, "a frame shows ", count, " persons; the limit is ", kMaxPoses);
  forget(time);
  if (!count) return;
  const bool as_before = persons_.empty() || (joints == format_.joints && dimensions == format_.dimensions);
  if (!as_before || joints < 1 || joints > kMaxJoints || dimensions < 2 || dimensions > 3) {
    fail(EDGEGCN_INPUT_ERROR, "expected the same joints in every frame, each with 2 or 3 coordinates; got shape [",
         count, ", ", joints, ", ", dimensions, "]");
  }
  format_.joints = joints;
  format_.dimensions = dimensions;

  std::vector<Sighting> sightings(count);
  std::vector<double> costs;
  for (Sighting& sighting : sightings) {
    sighting.pose.resize(format_.pose_floats());
    clean(points, format_, sighting.pose.data());
    sighting.centre = centre_of(sighting.pose.data(), format_);
    sighting.radius = radius_of(sighting.pose.data(), sighting.centre, format_);
    for (const Person& person : persons_) costs.push_back(cost(person, sighting, time));
    points += format_.pose_floats();
  }
  const std::vector<size_t> matches = assign(costs, count, persons_.size(), kNewPersonCost);
  for (size_t row = 0; row < count; ++row) {
    if (matches[row] == kUnassigned) {
      persons_.push_back({ids[row] = next_id_++, time, std::move(sightings[row]), {}, 0});
    } else {
      ids[row] = persons_[matches[row]].id;
      move(persons_[matches[row]], std::move(sightings[row]), time);
    }
  }
}

void Linker::forget(double time) {
  const auto is_lost = [&](const Person& person) { return std::abs(time - person.time) > kLostAfter; };
  persons_.erase(std::remove_if(persons_.begin(), persons_.end(), is_lost), persons_.end());
  if (persons_.size() <= kMaxPersons) return;
  std::stable_sort(persons_.begin(), persons_.end(), [](auto& a, auto& b) { return a.time > b.time; });
  persons_.resize(kMaxPersons);
}

// The negative log-likelihood of a distance, with a heavy tail for glitches. Its spread grows with the time unseen,
// so of two persons who fit equally well, the one who was seen last wins.
double Linker::cost(const Person& person, const Sighting& sighting, double time) const {
  const double elapsed = std::abs(time - person.time), radius = std::max(person.last.radius, sighting.radius);
  const double reach = std::min(kReach + kReachSpeed * elapsed, kMostReach) * radius;
  Point shift, predicted;
  for (size_t axis = 0; axis < shift.size(); ++axis) {
    shift[axis] = person.velocity[axis] * std::clamp(time - person.time, 0.0, kLongestPrediction);
    predicted[axis] = person.last.centre[axis] + shift[axis];
  }
  // Hidden joints move a centre, so this only rules out those who are far away.
  const double between_centres = distance(predicted, sighting.centre);
  if (!(between_centres < 2 * reach)) return INFINITY;
  const double apart = stride(person.last.pose.data(), sighting.pose.data(), format_, shift).value_or(between_centres);
  if (apart > reach) return INFINITY;
  const double drift = kBlindDrift + (kDrift - kBlindDrift) * person.velocity_weight;
  const double error = std::min(kJitter + drift * elapsed, kMostError);
  return 2 * std::log(std::hypot(error, apart / radius) / kJitter);
}

void Linker::move(Person& person, Sighting sighting, double time) const {
  if (const double elapsed = time - person.time; elapsed > kSlack) {
    const double fresh = 1 - std::exp(-elapsed / kVelocityMemory);
    person.velocity_weight += fresh * (1 - person.velocity_weight);
    const Point moved = displacement(person.last.pose.data(), sighting.pose.data(), format_);
    for (size_t axis = 0; axis < moved.size(); ++axis) {
      person.velocity[axis] += (moved[axis] / elapsed - person.velocity[axis]) * fresh / person.velocity_weight;
    }
    sighting.radius = std::max(sighting.radius, person.last.radius * std::exp(-elapsed / kRadiusMemory));
  }
  person.time = time;
  person.last = std::move(sighting);
}

}  // namespace edgegcn::detail
