// Checking raw clips and fitting them to a model's length. edgegcn/skeleton/clips.py is the specification.
#pragma once

#include <string>
#include <vector>

#include "edgegcn.h"

namespace edgegcn::detail {

inline constexpr float kMaxCoordinate = 1e9f;

enum class Fit { resample, loop, sample, pad };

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

}  // namespace edgegcn::detail
