// What a model's training poses looked like. edgegcn/skeleton/expectations.py describes each field.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "bundle/json.hpp"
#include "input/axes.hpp"

namespace edgegcn::detail {

// How a pose compares with the usual body. A measure is NaN if the pose shows too few bones for it.
struct Measures {
  double size;         // The total length of its bones, over the usual one.
  double shape_error;  // The share of that length that is in other bones than usual.
  double upright;      // The cosine between `line` and the usual up.
  double handedness;   // 1 if feet, knees and arms point to the body's front as usual, and -1 in a mirror.
  Vector line;         // Along the body, towards the head.
  double confidence;   // The highest, if the model limits it.
};

struct Expectations {
  Expectations(const Json& json, const ClipFormat& format);

  Measures measure(const float* pose, const ClipFormat& format) const;
  // Whether a pose whose highest confidence is this has them on another scale.
  bool rules_out(double confidence) const;

  struct Bone {
    double length;
    Vector weights;  // Upward, sideways and forward.
  };

  std::vector<Bone> bones;  // The one that ends at each joint.
  std::vector<size_t> parents;
  double total_length = 0;
  Vector up{};
  std::optional<double> min_size, max_size, max_shape_error, min_upright, min_handedness;
  std::optional<double> min_confidence, max_confidence;
  std::optional<size_t> persons, root, max_frames;
};

}  // namespace edgegcn::detail
