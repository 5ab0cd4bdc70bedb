// What a model's training poses looked like. edgegcn/skeleton/expectations.py is the specification.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "input/clips.hpp"
#include "bundle/json.hpp"

namespace edgegcn::detail {

using Vector = std::array<double, 3>;  // In 2D, the last is 0.

// One pose's. NaN where it shows too few bones.
struct Measures {
  double size, misshape, upright, handedness;
  Vector line;
  double confidence;  // The highest, if the model limits it.
};

struct Expectations {
  Expectations(const Json& json, const ClipFormat& format);

  Measures measure(const float* pose, const ClipFormat& format) const;
  // Whether a pose whose highest confidence is this has them on another scale.
  bool rules_out(double confidence) const;

  struct Bone {
    size_t parent;
    double length;
    Vector weights;  // Upward, sideways and forward.
  };

  std::vector<Bone> bones;
  double total_length = 0;
  Vector up{};
  std::optional<double> min_size, max_size, max_misshape, min_upright, min_handedness, min_confidence, max_confidence;
  std::optional<size_t> persons, root;
};

}  // namespace edgegcn::detail
