// Bringing keypoints into a model's axes and units.
#pragma once

#include <array>
#include <optional>

#include "input/clips.hpp"

namespace edgegcn::detail {

using Vector = std::array<double, 3>;  // In 2D, the last is 0.

// Each coordinate of the result is one coordinate of the input, times a factor.
class Conversion {
 public:
  // `axes` is text such as "x,z,-y". `scale` is empty, or has one factor, or one for each axis.
  Conversion(const ClipFormat& format, const std::optional<std::string>& axes, const std::vector<double>& scale);

  void apply(float* poses, size_t count) const;
  bool changes_axes() const;

 private:
  size_t joints_, dimensions_, channels_;
  std::array<size_t, 3> sources_{0, 1, 2};
  std::array<float, 3> factors_{1, 1, 1};
};

// The signed axis that is nearest to a direction, such as "-y".
std::string nearest_axis(const Vector& direction);

// The `axes` text that takes one signed axis to another. In 3D it is a rotation, so the body is never mirrored.
std::string axes_that_turn(const std::string& found, const std::string& wanted, size_t dimensions);

}  // namespace edgegcn::detail
