#include "input/guard.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

constexpr double kUprightFrom = 0.5, kOtherUnits = 10;
constexpr size_t kPosesSampled = 5;
constexpr float kRootWithin = 0.3f, kNotQuiteZero = 1e-6f;

std::string nearest_axis(const Vector& line) {
  const auto shorter = [](double a, double b) { return std::abs(a) < std::abs(b); };
  const size_t axis = std::max_element(line.begin(), line.end(), shorter) - line.begin();
  return {line[axis] < 0 ? '-' : '+', "xyz"[axis]};
}

std::string roughly(double value) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.2g", value);
  std::snprintf(digits, sizeof digits, "%g", std::strtod(digits, nullptr));
  return digits;
}

}  // namespace

const char* Verdict::doubt() const {
  static constexpr const char* kNames[kKinds] = {nullptr,  nullptr, "mirrored", "axes",    "size",
                                                 "joints", "units", nullptr,    "persons", "overflow"};
  return kNames[kind];
}

void Guard::restore_roots(float* poses, size_t count) const {
  if (!expected_ || !expected_->root) return;
  const size_t root = *expected_->root, channels = format_.channels();
  for (float* pose = poses; count--; pose += format_.pose_floats()) {
    float* restored = pose + root * channels;
    if (any_nonzero(restored, channels)) continue;
    float nearest = INFINITY, furthest = 0, confidence = 0;
    for (size_t joint = 0; joint < format_.joints; ++joint) {
      const float* point = pose + joint * channels;
      float distance = 0;
      for (size_t axis = 0; axis < format_.dimensions; ++axis) distance = std::max(distance, std::abs(point[axis]));
      furthest = std::max(furthest, distance);
      if (!distance || (expected_->bones[joint].parent != root && expected_->bones[root].parent != joint)) continue;
      nearest = std::min(nearest, distance);
      confidence = std::max(confidence, point[channels - 1]);
    }
    if (!(nearest < kRootWithin * furthest)) continue;
    restored[0] = kNotQuiteZero;
    if (format_.confidence) restored[channels - 1] = confidence;
  }
}

Verdict Guard::judge(const FittedClip& clip) const {
  if (!checking || !expected_) return {};
  Verdict best = judge_pose(clip.keypoints);
  if (best.kind != Verdict::ordinary) {
    std::vector<const float*> seen;
    for (size_t at = 0; at < clip.persons * format_.frames && (seen.empty() || at % format_.frames); ++at) {
      const float* pose = clip.keypoints + at * format_.pose_floats();
      if (any_nonzero(pose, format_.pose_floats())) seen.push_back(pose);
    }
    for (size_t step = 0; step < kPosesSampled && !seen.empty(); ++step) {
      const Verdict verdict = judge_pose(seen[step * (seen.size() - 1) / (kPosesSampled - 1)]);
      if (verdict.kind < best.kind) best = verdict;
    }
  }
  if (expected_->persons && clip.persons > *expected_->persons && best.kind != Verdict::units)
    best = {Verdict::persons};
  return best;
}

Verdict Guard::judge_pose(const float* keypoints) const {
  const Expectations& limits = *expected_;
  const Measures pose = limits.measure(keypoints, format_);
  if (std::isnan(pose.size)) return {Verdict::unseen};
  const double low = limits.min_size.value_or(0), high = limits.max_size.value_or(INFINITY);
  if (limits.rules_out(pose.confidence)) return {Verdict::units, pose};
  if (pose.size < low / kOtherUnits || pose.size > high * kOtherUnits) return {Verdict::units, pose};
  if (pose.misshape > limits.max_misshape.value_or(INFINITY)) return {Verdict::joints, pose};
  if (pose.size < low || pose.size > high) return {Verdict::size, pose};
  if (pose.upright < limits.min_upright.value_or(-INFINITY)) return {Verdict::axes, pose};
  if (pose.handedness < limits.min_handedness.value_or(-INFINITY)) return {Verdict::mirrored, pose};
  if (!limits.min_upright || pose.upright >= kUprightFrom) return {};
  return {std::isnan(pose.upright) ? Verdict::unseen : Verdict::lying, pose};
}

std::string Guard::explain(const Verdict& verdict) const {
  const Measures& pose = verdict.pose;
  switch (verdict.kind) {
    case Verdict::overflow:
      return "it overflows the network; expected keypoints in the units that it was trained on";
    case Verdict::persons:
      return concat("it shows more persons than the ", *expected_->persons, " that the model was trained on");
    case Verdict::joints:
      return concat("its bones are out of proportion; expected the joints of ", format_.layout, ", in that order");
    case Verdict::mirrored:
      return "the body is a mirror image of those in training; flip one axis, or swap two";
    case Verdict::size:
    case Verdict::units:
      if (expected_->rules_out(pose.confidence)) {
        return concat("its confidences reach ", roughly(pose.confidence),
                      ", which is on another scale than in training; write them as the training clips do");
      }
      if (!pose.size) return "its joints are all at one point; expected a person";
      return concat("the body is ", roughly(pose.size),
                    " times the size of those in training; if its units differ, multiply it by about ",
                    roughly(1 / pose.size));
    default:
      return concat("the body's up is nearest ", nearest_axis(pose.line), ", and in training it was ",
                    nearest_axis(expected_->up), "; unless the person is lying down, turn the axes");
  }
}

uint64_t Warnings::count_if_due(const Verdict& verdict) {
  if (!verdict.doubt() && (verdict.kind != Verdict::lying || upright_lead_ >= 0)) return 0;
  const uint64_t count = ++counts_[verdict.kind];
  uint64_t leading = count;
  while (leading % 10 == 0) leading /= 10;
  return leading == 1 ? count : 0;
}

void Warnings::say(const Guard& guard, const Verdict& verdict, const std::string& name, uint64_t count) {
  guard.log.say(EDGEGCN_LOG_WARNING,
                concat(name, verdict.doubt() ? " is in doubt" : " may be lying down",
                       count > 1 ? concat(" (", count, " like it so far)") : "", ": ", guard.explain(verdict)));
}

}  // namespace edgegcn::detail
