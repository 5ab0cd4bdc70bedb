#include "live/poses.hpp"

#include <algorithm>
#include <cmath>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

// Estimators guess at the joints that they cannot see, and give those a low confidence.
constexpr float kSureFrom = 0.3f;
constexpr double kMaxTime = 1e11;

double square(double value) { return value * value; }

}  // namespace

void check_time(double time) {
  if (!(std::abs(time) <= kMaxTime)) {
    fail(EDGEGCN_INPUT_ERROR, "expected a time in seconds within ±", kMaxTime, ", got ", time);
  }
}

bool clean(const float* raw, const ClipFormat& format, float* pose) {
  const auto in_range = [](float value) { return std::abs(value) <= kMaxCoordinate; };
  const size_t floats = format.pose_floats(), channels = format.channels();
  int strays = 0;
  for (size_t at = 0; at < floats; ++at) strays += !in_range(pose[at] = raw[at]);
  for (float* joint = pose; (strays || format.confidence) && joint < pose + floats; joint += channels) {
    const bool unseen = format.confidence && !(joint[channels - 1] > 0 && any_nonzero(joint, format.dimensions));
    if (unseen || (strays && !std::all_of(joint, joint + channels, in_range))) std::fill_n(joint, channels, 0.f);
  }
  return any_nonzero(pose, floats);
}

double seen_share(const float* pose, const ClipFormat& format) {
  size_t seen = 0;
  for (size_t at = 0; at < format.pose_floats(); at += format.channels()) {
    seen += format.confidence ? pose[at + format.dimensions] >= kSureFrom : any_nonzero(pose + at, format.dimensions);
  }
  return static_cast<double>(seen) / static_cast<double>(format.joints);
}

float size_of(const float* pose, const ClipFormat& format) {
  float size = 0;
  for (size_t axis = 0; axis < format.dimensions; ++axis) {
    float low = INFINITY, high = -INFINITY;
    for (size_t at = 0; at < format.pose_floats(); at += format.channels()) {
      if (!any_nonzero(pose + at, format.dimensions)) continue;
      low = std::min(low, pose[at + axis]);
      high = std::max(high, pose[at + axis]);
    }
    size = std::max(size, high - low);
  }
  return size;
}

Point centre_of(const float* pose, const ClipFormat& format) {
  Point centre{};
  double seen = 0;
  for (size_t at = 0; at < format.pose_floats(); at += format.channels()) {
    seen += any_nonzero(pose + at, format.dimensions);
    for (size_t axis = 0; axis < format.dimensions; ++axis) centre[axis] += pose[at + axis];
  }
  for (double& sum : centre) sum /= std::max(seen, 1.0);
  return centre;
}

double radius_of(const float* pose, const Point& centre, const ClipFormat& format) {
  double squares = 0, seen = 0;
  for (size_t at = 0; at < format.pose_floats(); at += format.channels()) {
    if (!any_nonzero(pose + at, format.dimensions)) continue;
    for (size_t axis = 0; axis < format.dimensions; ++axis) squares += square(pose[at + axis] - centre[axis]);
    ++seen;
  }
  return std::sqrt(squares / std::max(seen, 1.0));
}

double distance(const Point& a, const Point& b) {
  return std::sqrt(square(a[0] - b[0]) + square(a[1] - b[1]) + square(a[2] - b[2]));
}

Point displacement(const float* before, const float* after, const ClipFormat& format) {
  Point moved{};
  double both = 0;
  for (size_t at = 0; at < format.pose_floats(); at += format.channels()) {
    if (!any_nonzero(before + at, format.dimensions) || !any_nonzero(after + at, format.dimensions)) continue;
    for (size_t axis = 0; axis < format.dimensions; ++axis) moved[axis] += after[at + axis] - before[at + axis];
    ++both;
  }
  for (double& sum : moved) sum /= std::max(both, 1.0);
  return moved;
}

std::optional<double> stride(const float* before, const float* after, const ClipFormat& format, const Point& expected) {
  double total = 0, both = 0;
  for (size_t at = 0; at < format.pose_floats(); at += format.channels()) {
    if (!any_nonzero(before + at, format.dimensions) || !any_nonzero(after + at, format.dimensions)) continue;
    double squares = 0;
    for (size_t axis = 0; axis < format.dimensions; ++axis) {
      squares += square(after[at + axis] - before[at + axis] - expected[axis]);
    }
    total += std::sqrt(static_cast<float>(squares));
    ++both;
  }
  return both ? std::optional(total / both) : std::nullopt;
}

double motion(const float* poses, size_t samples, const ClipFormat& format) {
  const size_t floats = format.pose_floats();
  std::vector<double> sums(floats), squares(floats);
  int zeros = 0;
  for (const float* pose = poses; pose < poses + samples * floats; pose += floats) {
    for (size_t at = 0; at < floats; ++at) {
      sums[at] += pose[at];
      squares[at] += double{pose[at]} * pose[at];
      zeros += pose[at] == 0;
    }
  }
  double variance = 0;
  for (size_t at = 0; at < floats; at += format.channels()) {
    size_t seen = samples;
    for (size_t sample = 0; zeros && sample < samples; ++sample) {
      seen -= !any_nonzero(poses + sample * floats + at, format.dimensions);
    }
    const auto count = static_cast<double>(std::max<size_t>(seen, 1));
    for (size_t axis = at; axis < at + format.dimensions; ++axis) {
      variance = std::max(variance, (squares[axis] - sums[axis] * sums[axis] / count) / count);
    }
  }
  return std::sqrt(variance);
}

}  // namespace edgegcn::detail
