#include "input/guard.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "failure.hpp"

namespace edgegcn::detail {
namespace {

constexpr double kUprightFrom = 0.5;  // The cosine of 60 degrees.
// No person or camera explains a size that is this many times beyond its limit.
constexpr double kOtherUnits = 10;
// One slow action, filmed at twice the usual frame rate, is still shorter than this many usual ones.
constexpr double kMostActions = 8;
constexpr size_t kPosesSampled = 5;

Conversion conversion_for(const Manifest& manifest, const Options& options) {
  return {manifest.clip, options.axes ? options.axes : manifest.axes,
          options.scale ? std::vector(options.scale, options.scale + options.scale_count) : manifest.scale};
}

// Older and imported models do not record it. One that does not resample was made for actions of its own length.
size_t max_frames(const Manifest& manifest) {
  if (manifest.expectations && manifest.expectations->max_frames) return *manifest.expectations->max_frames;
  double usual = manifest.action_seconds * manifest.fps;
  if (!(usual >= 1) && (manifest.clip.fit == Fit::loop || manifest.clip.fit == Fit::pad)) usual = manifest.clip.frames;
  return usual >= 1 && usual < INT32_MAX ? static_cast<size_t>(kMostActions * usual) : SIZE_MAX;
}

std::string roughly(double value) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.2g", value);
  std::snprintf(digits, sizeof digits, "%g", std::strtod(digits, nullptr));
  return digits;
}

}  // namespace

const char* Verdict::doubt() const {
  static constexpr const char* kNames[kKinds] = {nullptr, nullptr, "mirrored", "axes",   "size",    "joints",
                                                 "units", nullptr, "persons",  "length", "overflow"};
  return kNames[kind];
}

Guard::Guard(const Manifest& manifest, const Options& options)
    : checking(!options.skip_input_check),
      format_(manifest.clip),
      expected_(manifest.expectations),
      conversion_(conversion_for(manifest, options)),
      max_frames_(max_frames(manifest)) {}

void Guard::prepare(float* poses, size_t count) const {
  conversion_.apply(poses, count);
  if (expected_ && expected_->root) restore_roots(poses, count, format_, expected_->parents.data(), *expected_->root);
}

std::optional<Verdict> Guard::judge_length(const edgegcn_clip& clip) const {
  if (!checking || clip.frames <= max_frames_) return std::nullopt;
  // Padding does not count, so the length is the number of frames that show the most often seen person.
  size_t longest = 0;
  const float* pose = clip.keypoints;
  for (size_t person = 0; person < clip.persons; ++person) {
    size_t seen = 0;
    for (size_t frame = 0; frame < clip.frames; ++frame, pose += format_.pose_floats()) {
      seen += any_nonzero(pose, format_.pose_floats());
    }
    longest = std::max(longest, seen);
  }
  return longest > max_frames_ ? std::optional(Verdict{Verdict::length, {}, longest}) : std::nullopt;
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
  if (pose.shape_error > limits.max_shape_error.value_or(INFINITY)) return {Verdict::joints, pose};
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
    case Verdict::length:
      return concat("it has ", verdict.frames, " frames, many times more than the model's actions, and a clip gets ",
                    "only one label; to find each action in a recording, use `edgegcn stream`");
    case Verdict::joints:
      return concat("its bones are out of proportion; expected the joints of ", format_.layout,
                    ", in that order (see --layout)");
    case Verdict::mirrored:
      return "the body is a mirror image of those in training; flip one axis, or swap two (see --axes)";
    case Verdict::size:
    case Verdict::units:
      if (expected_->rules_out(pose.confidence)) {
        return concat("its confidences reach ", roughly(pose.confidence),
                      ", which is on another scale than in training; write them as the training clips do");
      }
      if (!pose.size) return "its joints are all at one point; expected a person";
      return concat("the body is ", roughly(pose.size),
                    " times the size of those in training; if its units differ, multiply it by about ",
                    roughly(1 / pose.size), " (see --scale)");
    default:
      const std::string found = nearest_axis(pose.line), wanted = nearest_axis(expected_->up);
      const bool can_advise = found != wanted && !conversion_.changes_axes();
      return concat("the body's up is nearest ", found, ", and in training it was ", wanted,
                    "; unless the person is lying down, turn the axes (see --axes",
                    can_advise ? "=" + axes_that_turn(found, wanted, format_.dimensions) : "", ")");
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
