// Checking raw clips and fitting them to a model's length.
// A joint is missing if its coordinates are all zero, or if its confidence is. A person with no joint is absent.
#pragma once

#include <string>
#include <vector>

#include "edgegcn.h"

namespace edgegcn::detail {

inline constexpr float kMaxCoordinate = 1e9f;
inline constexpr char kNobody[] = "the clip is empty: every keypoint is zero or missing; expected at least one person";

enum class Fit { resample, loop, sample, pad, sample_pairs };
inline constexpr std::initializer_list<const char*> kFitNames{"resample", "loop", "sample", "pad", "sample_pairs"};

// What a model takes: [persons, frames, joints, channels], and how other lengths get there.
struct ClipFormat {
  size_t channels() const { return dimensions + confidence; }
  size_t pose_floats() const { return joints * channels(); }
  size_t person_floats() const { return frames * pose_floats(); }

  std::string layout;
  size_t persons, frames, joints, dimensions;
  bool confidence;
  Fit fit;
};

// [persons, frames, joints, channels], in memory that something else owns.
struct FittedClip {
  const float* keypoints;
  size_t persons;
};

inline bool any_nonzero(const float* values, size_t count) {
  for (size_t at = 0; at < count; ++at) {
    if (values[at] != 0) return true;
  }
  return false;
}

// The pose `share` of the way from `early` to `late`. Beside a missing joint, takes the nearer pose.
void blend(const float* early, const float* late, float share, const ClipFormat& format, float* out);

// Says what is wrong with a clip, or returns its keypoints with every channel of a missing joint zero. They are the
// caller's own, unless they had to be changed: then they are in `storage`.
const float* check_clip(const edgegcn_clip& clip, const ClipFormat& wanted, std::vector<float>& storage);

// Checks a clip and fits it to [P, frames, joints, channels], where P leaves out the empty slots at the end.
std::vector<float> fit_clip(const edgegcn_clip& clip, const ClipFormat& wanted);

// Pose lifters put the root joint at exactly zero, which is also how a missing joint is written. If a neighbour is
// close by, the root is made nearly zero, so that it counts as seen.
void restore_roots(float* poses, size_t count, const ClipFormat& format, const size_t* parents, size_t root);

}  // namespace edgegcn::detail
