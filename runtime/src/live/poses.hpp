// Measures of a pose [joints, channels], in which a missing joint is all zeros.
#pragma once

#include <array>
#include <optional>

#include "input/clips.hpp"

namespace edgegcn::detail {

using Point = std::array<double, 3>;  // In 2D, the last is 0.

// Seconds. Times that are meant to be equal still are, after rounding to microseconds or counting from 1970.
inline constexpr double kSlack = 1e-4;

// Refuses a time that a double cannot tell from the next frame's precisely enough.
void check_time(double time);
// Zeroes every joint that is missing, NaN, infinite or absurdly far away. False if none is left.
bool clean(const float* raw, const ClipFormat& format, float* pose);
double seen_share(const float* pose, const ClipFormat& format);
// The longest side of the box around its joints.
float size_of(const float* pose, const ClipFormat& format);
// The mean of its joints.
Point centre_of(const float* pose, const ClipFormat& format);
// Its joints' root-mean-square distance from `centre`.
double radius_of(const float* pose, const Point& centre, const ClipFormat& format);
double distance(const Point& a, const Point& b);
// The mean movement of the joints that both poses show.
Point displacement(const float* before, const float* after, const ClipFormat& format);
// The mean distance that those joints moved, beyond `expected`. Nothing, if the poses share no joint.
std::optional<double> stride(const float* before, const float* after, const ClipFormat& format,
                             const Point& expected = {});
// The largest standard deviation of any coordinate over `samples` poses.
double motion(const float* poses, size_t samples, const ClipFormat& format);

}  // namespace edgegcn::detail
