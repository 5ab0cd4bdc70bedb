#include "input/expectations.hpp"

#include <algorithm>
#include <cmath>

namespace edgegcn::detail {
namespace {

// A measure needs bones that carry this share of its weight.
constexpr double kMeasurable = 0.3;
// That is enough to tell which way is up.
constexpr double kTrunkAlone = 0.15;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

double norm(const Vector& a) { return std::sqrt(dot(a, a)); }

Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

}  // namespace

Expectations::Expectations(const Json& json, const ClipFormat& format) {
  const auto by_joint = [&](const char* key) { return json[key].items(format.joints, format.joints); };
  for (const Json& parent : by_joint("parents")) parents.push_back(parent.integer(0, format.joints - 1));
  const auto lengths = by_joint("lengths");
  const auto upward = by_joint("upward"), sideways = by_joint("sideways"), forward = by_joint("forward");
  for (size_t joint = 0; joint < format.joints; ++joint) {
    const Vector weights{upward[joint].number(), sideways[joint].number(), forward[joint].number()};
    bones.push_back({lengths[joint].number(), weights});
    if (parents[joint] != joint) total_length += bones.back().length;
  }
  const auto axes = json["up"].items(format.dimensions, format.dimensions);
  for (size_t axis = 0; axis < axes.size(); ++axis) up[axis] = axes[axis].number();
  const auto limit = [&](const char* key) { return json.has(key) ? std::optional(json[key].number()) : std::nullopt; };
  min_size = limit("min_size");
  max_size = limit("max_size");
  max_shape_error = limit("max_misshape");
  min_upright = limit("min_upright");
  min_handedness = limit("min_handedness");
  min_confidence = limit("min_confidence");
  max_confidence = limit("max_confidence");
  if (json.has("persons")) persons = json["persons"].integer(1, format.persons);
  if (json.has("max_frames")) max_frames = json["max_frames"].integer(1, INT32_MAX);
  if (json.has("root")) root = json["root"].integer(0, format.joints - 1);
}

bool Expectations::rules_out(double confidence) const {
  return confidence < min_confidence.value_or(0) || confidence > max_confidence.value_or(INFINITY);
}

Measures Expectations::measure(const float* pose, const ClipFormat& format) const {
  struct Shown {
    double length, usual;
  };
  std::vector<Shown> shown;
  shown.reserve(bones.size());
  double total = 0, usual = 0, most_forward = 0;
  Vector seen{}, lines[3]{};
  for (size_t joint = 0; joint < bones.size(); ++joint) {
    const Bone& bone = bones[joint];
    const float *end = pose + joint * format.channels(), *start = pose + parents[joint] * format.channels();
    if (end == start || !any_nonzero(end, format.channels()) || !any_nonzero(start, format.channels())) continue;
    Vector along{};
    for (size_t axis = 0; axis < format.dimensions; ++axis) along[axis] = double{end[axis]} - start[axis];
    const double length = norm(along);
    shown.push_back({length, bone.length});
    total += length;
    usual += bone.length;
    most_forward += length * std::abs(bone.weights[2]);
    for (size_t line = 0; line < 3; ++line) {
      seen[line] += std::abs(bone.weights[line]);
      for (size_t axis = 0; axis < 3; ++axis) lines[line][axis] += bone.weights[line] * along[axis];
    }
  }
  Measures found{NAN, NAN, NAN, NAN, lines[0], NAN};
  if (max_confidence) {
    float highest = 0;
    for (size_t joint = 1; joint <= bones.size(); ++joint)
      highest = std::max(highest, pose[joint * format.channels() - 1]);
    found.confidence = highest;
  }
  if (usual / total_length >= kMeasurable) {
    double misplaced = 0;
    for (const Shown& bone : shown) misplaced += std::abs(bone.length - total / usual * bone.usual);
    found.size = total / usual;
    found.shape_error = total ? misplaced / (2 * total) : 1;
  }
  if (seen[0] >= kTrunkAlone && norm(lines[0])) found.upright = dot(lines[0], up) / norm(lines[0]);
  if (!std::isnan(found.size) && *std::min_element(seen.begin(), seen.end()) >= kMeasurable) {
    const Vector front = cross(lines[0], lines[1]);
    if (const double most = norm(front) * most_forward) found.handedness = dot(front, lines[2]) / most;
  }
  return found;
}

}  // namespace edgegcn::detail
