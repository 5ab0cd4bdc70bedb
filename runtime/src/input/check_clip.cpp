#include <algorithm>
#include <cmath>

#include "input/clips.hpp"
#include "failure.hpp"

namespace edgegcn::detail {
namespace {

constexpr size_t kMaxClipFrames = 1'000'000, kMaxClipPoses = 8 * kMaxClipFrames;

// Such as "1,000,000".
std::string with_commas(size_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

void check_shape(const edgegcn_clip& clip, const ClipFormat& wanted) {
  const auto shape = [&] {
    return concat("[", clip.persons, ", ", clip.frames, ", ", clip.joints, ", ", clip.channels, "]");
  };
  if (!clip.persons || !clip.frames) {
    fail(EDGEGCN_INPUT_ERROR, "the clip is empty (shape ", shape(), "); expected at least one frame");
  }
  if (clip.joints != wanted.joints || clip.channels != wanted.channels()) {
    fail(EDGEGCN_INPUT_ERROR, "expected ", wanted.joints, " joints (", wanted.layout, ") of ", wanted.channels(),
         " channels (x, y", wanted.dimensions == 3 ? ", z" : "", wanted.confidence ? ", confidence" : "",
         "); got shape ", shape());
  }
  if (clip.frames > kMaxClipFrames) {
    fail(EDGEGCN_INPUT_ERROR, "the clip has ", with_commas(clip.frames), " frames; the limit is ",
         with_commas(kMaxClipFrames));
  }
  if (clip.persons > kMaxClipPoses / clip.frames) {
    fail(EDGEGCN_INPUT_ERROR, "the clip has ", with_commas(clip.persons), " persons in ", with_commas(clip.frames),
         " frames; the limit is ", with_commas(kMaxClipPoses), " poses");
  }
  if (!clip.keypoints) fail(EDGEGCN_INPUT_ERROR, "keypoints is NULL");
}

bool is_usable(float value) { return std::fabs(value) <= kMaxCoordinate; }

void check_range(const edgegcn_clip& clip, size_t count) {
  // No early exit, so that the loop is vectorised.
  unsigned unusable = 0;
  for (size_t at = 0; at < count; ++at) unusable |= !is_usable(clip.keypoints[at]);
  if (!unusable) return;
  const float* value = std::find_if_not(clip.keypoints, clip.keypoints + count, is_usable);
  const size_t joint = (value - clip.keypoints) / clip.channels, pose = joint / clip.joints;
  fail(EDGEGCN_INPUT_ERROR, "person ", pose / clip.frames, ", frame ", pose % clip.frames, ", joint ",
       joint % clip.joints, " holds ", std::isnan(*value) ? "NaN" : as_text(*value),
       "; expected finite numbers within ±", kMaxCoordinate, " (write a missing joint as zeros)");
}

// Estimators leave guesses in the coordinates of a joint that they did not see.
void zero_unseen_joints(std::vector<float>& keypoints, size_t dimensions) {
  for (size_t at = 0; at < keypoints.size(); at += dimensions + 1) {
    float* joint = &keypoints[at];
    const float confidence = joint[dimensions];
    if (confidence < 0) {
      fail(EDGEGCN_INPUT_ERROR, "expected a confidence of 0 or more in the last channel, got ", confidence);
    }
    if (confidence == 0 || !any_nonzero(joint, dimensions)) std::fill_n(joint, dimensions + 1, 0.f);
  }
}

}  // namespace

const float* check_clip(const edgegcn_clip& clip, const ClipFormat& wanted, std::vector<float>& storage) {
  check_shape(clip, wanted);
  const size_t count = clip.persons * clip.frames * wanted.pose_floats();
  check_range(clip, count);
  if (!wanted.confidence) return clip.keypoints;
  storage.assign(clip.keypoints, clip.keypoints + count);
  zero_unseen_joints(storage, wanted.dimensions);
  return storage.data();
}

}  // namespace edgegcn::detail
